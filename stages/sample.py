"""Sample training patches, and fit their whitening."""

from stages.common import run

run("sample")
