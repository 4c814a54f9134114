"""Fetch a data set's archive, unless the user has a copy or it is rendered."""

from stages.common import run

run("download")
