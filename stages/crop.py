"""Crop and resize the images into a packed store."""

from stages.common import run

run("crop")
