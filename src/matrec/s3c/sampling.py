"""The first step of S3C: drawing training patches, and fitting their whitening. It needs no torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from matrec.core.images import Image, Images
from matrec.core.storage import Storable
from matrec.patches.dense import Cutter, Windows
from matrec.patches.pyramid import enlarged_pyramid_cutter, pyramid_cutter
from matrec.patches.sampling import sample_patches
from matrec.patches.whitening import Whitening
from matrec.s3c.settings import SampleSettings, part_of

HELD_OUT = 512  # patches that score the dictionary and the encoder
FEWEST_SAMPLES = 4096  # however few the images


@dataclass(eq=False)
class Sample(Storable):
    """Raw uint8 patches of the training images, each (patches, pixels), and their whitening."""

    patches: np.ndarray
    held_out: np.ndarray
    whitening: Whitening


def draw_sample(images: Images, settings: Mapping[str, Any]) -> Sample:
    """Of an estimator's settings, this reads `patch`, `seed`, `SampleSettings` and any `JointSettings`."""
    options = part_of(SampleSettings, settings)
    count = min(options.samples, max(FEWEST_SAMPLES, options.samples_per_image * len(images)))
    drawn = sample_patches(images, settings["patch"], HELD_OUT + count, settings["seed"], cutting(settings))
    held_out, patches = np.split(drawn, [HELD_OUT])
    return Sample(patches, held_out, Whitening.fit(patches, options.whitening_epsilon))


def cutting(settings: Mapping[str, Any]) -> Callable[[Image, int], Cutter]:
    """How patches are cut: from the colour image, or from its grey pyramid if the settings have `levels`."""
    if "levels" not in settings:
        return Windows
    cutter = enlarged_pyramid_cutter if settings["enlarge"] else pyramid_cutter
    return partial(cutter, levels=settings["levels"])
