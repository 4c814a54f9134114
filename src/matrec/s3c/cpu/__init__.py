"""Encoding on a CPU, where the fast encoder runs in integer arithmetic."""
