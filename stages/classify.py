"""Fit the classifiers on one row's features, and predict the test images."""

from stages.common import run

run("classify")
