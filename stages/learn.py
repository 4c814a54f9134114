"""Learn the S3C dictionary of each split."""

from stages.common import run

run("learn")
