"""What `evaluate` and `score` both say of maps."""

import numpy as np

from matrec.maps.scoring import Overlaps
from matrec.maps.store import MaskStore

COMPLETE = 0.8  # of the pixels, in masks that show whole areas and their borders
COLUMNS = {
    "iou": "IoU",
    "recall": "recall",
    "precision": "precision",
    "true_area": "true area",
    "predicted_area": "found area",
    "area_error": "area error",
}


def class_table(classes: np.ndarray, overlaps: Overlaps) -> str:
    """Percentages, and the mean size of a photo's area error in points."""
    figures, width = overlaps.by_class(), max(map(len, ["class", *classes]))
    lines = [["class", *COLUMNS.values()]]
    lines += [
        [name, *(f"{figures[key][k]:.1f}".replace("nan", "-") for key in COLUMNS)]
        for k, name in enumerate(classes)
    ]
    return "\n".join(f"{name:<{width}}" + "".join(f"{cell:>12}" for cell in cells) for name, *cells in lines)


def map_cautions(store: MaskStore, overlaps: Overlaps) -> list[str]:
    classes, tested = store.classes, overlaps.tested
    cautions = []
    if (share := store.counts[tested].sum() / store.areas[tested].sum()) < COMPLETE:
        cautions.append(
            f"The test masks label only {share:.1%} of the pixels, and the figures hold for those alone. "
            "Strokes miss most borders, so score on complete masks before you trust an area."
        )
    there, found = overlaps.truth.any(axis=0), overlaps.hits.any(axis=0)
    if names := ", ".join(classes[there & ~found]):
        cautions.append(f"Never found: {names}. Paint more of it, in several photos.")
    if names := ", ".join(classes[~there]):
        cautions.append(f"No test mask shows {names}.")
    return cautions
