"""Compute a hand-crafted descriptor, fitted to each split if it learns."""

from stages.common import run

run("histograms")
