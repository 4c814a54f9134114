"""Join the features of other rows, and compute any part that is no row."""

from stages.common import run

run("combine")
