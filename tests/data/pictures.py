"""Pictures, sources and indexes for the data tests."""

import io

import cv2
import numpy as np
from PIL import Image

from matrec.data.pack import pack
from matrec.data.settings import CropSettings, VirtualSettings
from matrec.data.signatures import SIGNATURE
from matrec.data.store import Index, Store


def picture(seed, height=40, width=56, blur=1.0):
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(height, width, 3)), (0, 0), blur)
    return (128 + 40 * field / field.std()).clip(0, 255).astype(np.uint8)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(image, np.ndarray) and image.dtype == np.uint16:
        path.write_bytes(cv2.imencode(path.suffix, image[..., ::-1] if image.ndim == 3 else image)[1])
    else:
        (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def write(folder, *paths):
    """Save a different picture under each path."""
    for seed, path in enumerate(paths):
        save(folder / path, picture(seed))
    return folder


def jpeg(image, quality):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def packed(source, out, name="folder", crop=None, **options):
    pack(name, source, out, crop=crop or CropSettings(), virtual=VirtualSettings(), seed=0, **options)
    return Store(out)


def index_of(labels, name="folder", groups=None, copies=None, roles=None, paths=None):
    """An index without pixels, in which photos with the same number in `copies` are identical."""
    count = len(labels)
    signatures = np.zeros(count, SIGNATURE)
    signatures["exact"] = range(count) if copies is None else copies
    return Index(
        name=name,
        paths=np.array(paths or [f"{label}/{number:04}.jpg" for number, label in enumerate(labels)]),
        labels=np.array(labels),
        groups=np.array(groups or [""] * count),
        roles=np.array(roles)[:, None] if roles else np.empty((count, 0), str),
        signatures=signatures,
        hashes=np.array([f"{copy:032x}" for copy in signatures["exact"]]),
        sizes=np.ones((count, 2), int),
        shapes=np.ones((count, 1, 2), int),
        levels=None,
        digest="",
    )
