"""Train a network on each split, and run it over the images."""

from stages.common import run

run("train")
