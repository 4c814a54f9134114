"""The `maps` section of params.yaml."""

from dataclasses import field
from typing import Annotated

from annotated_types import Interval

from matrec.core.settings import Count, settings


@settings
class MaskSettings:
    """What the values in masks mean. A value is a number, or a colour such as ff0000."""

    legend: dict[int | str, str] = field(default_factory=dict)  # class names, as in {0: matrix, 1: oxide}
    unlabelled: int | str | None = None  # the value of pixels without a class, beside transparent ones


@settings
class SegmentSettings:
    """How a map is learned."""

    scale: Annotated[float, Interval(gt=0, le=1)] = 1.0  # photos are mapped at this share of their size
    steps: Count = 1000  # of training the head


@settings
class MapSettings(SegmentSettings, MaskSettings):
    methods: tuple[str, ...] = ("frozen",)  # compared when `masks` is set: frozen, lbp*, mlbp or s3c*
