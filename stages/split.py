"""Group the photos by specimen, and draw the splits that all methods share."""

from stages.common import run

run("split")
