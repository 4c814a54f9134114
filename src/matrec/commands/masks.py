"""`inspect` and `score` on photos with masks."""

import numpy as np

from matrec.commands.inspect import Inspection, describe_split
from matrec.commands.workspace import workspace
from matrec.core.errors import MatrecError, listing
from matrec.data.pack import EACH_ALONE
from matrec.maps.scoring import Overlaps
from matrec.model.material_map import mapper
from matrec.model.model import Model
from matrec.params import Params
from matrec.plan.maps import MapPlan
from matrec.report.map_text import class_table, map_cautions
from matrec.report.statistics import Tally, estimate
from matrec.splits.protocols import given_splits
from matrec.splits.seen import seen_before
from matrec.splits.specimens import find_specimens
from matrec.steps.crop_masks import check_classes, pack_photos


def inspect_masks(params: Params, everything: bool = False) -> Inspection:
    """Read every photo and mask, and report the problems or else the classes and the split."""
    with workspace(params) as space:
        try:
            store = pack_photos(MapPlan(params, []).images(), space.scratch / "images")
            check_classes(store)
            one = "Split: one photo is enough to train on, but leaves none to evaluate on."
            split = one if len(store) == 1 else describe_split(store, params["splits"], params.general.seed)
        except MatrecError as error:
            return Inspection(f"Problems: {error}", True)
    width, values = max(map(len, store.classes)), store.legend.items()
    classes = [
        f"{name:<{width}}  {counts.sum():>12,} pixels in {np.count_nonzero(counts)} of {len(store)} masks: "
        + ", ".join(value for value, its in values if its == name)
        for name, counts in zip(store.classes, store.counts.T, strict=True)
    ]
    sections = [
        "Problems: none",
        store.summary,
        store.describe(),
        f"Classes:{listing(classes, len(classes))}",
        split,
    ]
    if store.unused:
        sections.append(
            f"Masks without a photo:{listing(store.unused, len(store.unused) if everything else 20)}"
        )
    return Inspection("\n\n".join(sections), False)


def score_maps(params: Params, model: Model, threshold: float | None = None) -> str:
    """IoU and area errors, as text. Of a source with its own split, only the test photos count."""
    from matrec.steps.segment import compare_maps

    model.threshold_for(threshold)  # checks it; the model's own is for whole photos
    draw, classes = mapper(model), model.classes_
    with workspace(params) as space:
        job, legend = MapPlan(params.with_crop(model.crop, False), []).images(), getattr(model, "legend", {})
        store = pack_photos(job, space.scratch / "images", None, model.levels or EACH_ALONE, legend, classes)
        given = given_splits(store)
        photos = given[0].test if given else np.arange(len(store))
        if not store.counts[photos].any():
            raise MatrecError(
                "The masks of these photos label no pixel. Paint some, or check maps.unlabelled."
            )
        overlaps = Overlaps.empty(len(store), len(classes))
        compared = compare_maps(lambda image: draw(image, threshold).labels, store, photos)
        for photo, (counts, thumbnail) in zip(photos.tolist(), compared, strict=True):
            overlaps.add(photo, counts, thumbnail)
    units = np.unique(find_specimens(store, params["splits"], None).groups, return_inverse=True)[1]
    iou, low, high = estimate(Tally(overlaps.hits, overlaps.union), units)
    lines = [
        f"Mean IoU: {iou:.1f}% ({low:.1f} to {high:.1f}), on {len(photos)} {'test ' * bool(given)}photos",
        f"Pixel accuracy: {overlaps.hits.sum() / overlaps.truth.sum():.1%}",
    ]
    if threshold is not None:
        unknown = overlaps.confusion[:, -1].sum() / overlaps.truth.sum()
        lines.append(
            f"At a threshold of {threshold:.4g}, {unknown:.1%} of the pixels are unknown, and so missed."
        )
    cautions = [
        *(seen_before(model.seen, store, photos, None) if model.seen else []),
        *map_cautions(store, overlaps),
    ]
    lines += [
        "",
        class_table(classes, overlaps),
        *[""] * bool(cautions),
        *(f"Caution: {c}" for c in cautions),
    ]
    return "\n".join(lines)
