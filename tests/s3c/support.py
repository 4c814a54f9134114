import numpy as np

from tests.support import CLASSES, texture

SMALL = {"units": 40, "samples": 2000, "max_patches": 300, "device": "cpu"}
TRAIN, TEST = (
    [texture(kind, seed) for kind in CLASSES for seed in seeds] for seeds in (range(4), range(4, 8))
)
LABELS = np.repeat(CLASSES, 4)
