"""Encode every image densely with each split's dictionary."""

from stages.common import run

run("encode")
