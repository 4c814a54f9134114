"""The maps that a model draws, whether it learned from masks or from whole photos."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from matrec.core.errors import MatrecError
from matrec.core.images import Image
from matrec.data.crop import cut_region
from matrec.data.settings import CropSettings
from matrec.maps.labels import UNLABELLED
from matrec.maps.tiling import TILE, MaterialMap, draw_map

Mapper = Callable[[Image, float | None], MaterialMap]  # from an image and a threshold


def mapper(model: Any) -> Mapper:
    """What draws this model's maps. Several threads may call it."""
    if hasattr(model.extractor, "map"):
        return model.extractor.map
    from matrec.maps.regions import RegionScorer, poolable_parts

    if len(model.classes_) > UNLABELLED:
        raise MatrecError(f"A map can show {UNLABELLED} classes, and this model has {len(model.classes_)}.")
    parts, crop = poolable_parts(model.extractor), CropSettings(**model.crop)
    scorer = RegionScorer(model.extractor, parts, partial(_verdicts, model))
    side = parts[0].sizes[0] if parts else 0  # at which a backbone saw a training photo, or a tile of one

    def draw(image: Image, threshold: float | None) -> MaterialMap:
        longest = max(image.shape[:2])
        if crop.tiles:
            scale = min(1, side / crop.max_side) if side and crop.max_side else 1
        else:
            scale = max(side, min(longest, crop.max_side or TILE)) / longest
        return draw_map(scorer, len(model.classes_), image, scale, threshold)

    return draw


def map_region(
    model: Any, draw: Mapper, image: Image, threshold: float | None
) -> tuple[MaterialMap, np.ndarray]:
    """The map of the model's `crop.region`, and its labels at the whole image's size, unlabelled outside."""
    crop = CropSettings(**model.crop)
    drawn = draw(cut_region(image, crop), threshold)
    if drawn.labels.shape == image.shape[:2]:
        return drawn, drawn.labels
    labels = np.full(image.shape[:2], UNLABELLED, np.uint8)
    cut_region(labels, crop)[:] = drawn.labels
    return drawn, labels


def _verdicts(model: Any, features: np.ndarray) -> np.ndarray:
    """Every region counts as familiar: the model's limit was set on whole photos, which no region is like."""
    return np.column_stack([model.classifier.predict_proba(features), np.ones(len(features))])
