"""Pool the features of frozen backbones."""

from stages.common import run

run("backbone")
