"""TIFF through tifffile, which gives the samples as stored in every layout and compression."""

import io
import logging
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile

from matrec.core.formats.common import from_pillow, open_header
from matrec.core.formats.picture import Picture, Unusable, as_unsigned, check_size

MAX_BYTES = 10**9  # of one page or tile, unpacked
_FOR_LIBTIFF = (2, 3, 4, 6)  # the fax compressions, and old-style JPEG
_COLOUR_BANDS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it remarks on tags that we do not use


def tiff_size(file: IO[bytes]) -> tuple[int, int]:
    with TiffFile(file) as tiff:
        page = _pages(tiff)[0]
        return page.imagelength, page.imagewidth


def read_tiff(data: bytes) -> Picture:
    with TiffFile(io.BytesIO(data)) as tiff:
        page, *others = _pages(tiff)
        if page.is_dng or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            raise Unusable("it is a camera's raw file; export it as TIFF or JPEG")
        ends = [start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=False)]
        if max(ends) > len(data):
            raise ValueError("the file ends early")
        as_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
        colours = 3 if as_rgb and page.planarconfig == 1 else _COLOUR_BANDS.get(page.photometric)
        if colours and page.compression in TIFF.DECOMPRESSORS and page.compression not in _FOR_LIBTIFF:
            picture = _interpret(page, colours).upright(page.tags.valueof("Orientation"))
        else:
            picture = _convert(data, page)
        stacked = (tiff.imagej_metadata or {}).get("images", 1)  # past 4 GB, ImageJ writes one header
        return picture.first_of(max(1 + len(others), page.imagedepth, stacked), "pages")


def _pages(tiff: TiffFile) -> list[Any]:
    """The first pages that are no thumbnail, pyramid level or mask."""
    pages: list[Any] = list(islice(tiff.pages, 16))
    pages = [page for page in pages if not page.subfiletype & 0b101] or pages[:1]
    if not pages:
        raise ValueError("it has no page")
    check_size(pages[0].imagelength, pages[0].imagewidth)
    if max(pages[0].nbytes, 2 * np.prod(pages[0].chunks, dtype=float)) > MAX_BYTES:
        raise Unusable(f"it unpacks to over the limit of {MAX_BYTES / 1e9:g} GB; save one plane of it")
    return pages


def _interpret(page: Any, colours: int) -> Picture:
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, height, width, interleaved samples)
    bands = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
    bands = bands.astype(np.uint8) if bands.dtype == bool else as_unsigned(bands)
    if bands.shape[2] < colours:
        raise ValueError(f"it has {bands.shape[2]} of {colours} channels")
    indices, bands = bands[..., :1], _fill_the_type(bands, page.bitspersample)
    samples, top = bands[..., :colours], np.iinfo(bands.dtype).max
    extras = [*page.extrasamples] or [EXTRASAMPLE.UNASSALPHA] * (colours == 3 and bands.shape[2] == 4)
    alpha_at = next((at for at, kind in enumerate(extras, colours) if kind and at < bands.shape[2]), None)
    alpha, palette = None if alpha_at is None else bands[..., alpha_at], None
    if alpha is not None and EXTRASAMPLE.ASSOCALPHA in extras:  # the colours were multiplied by it
        samples = (samples * (top / np.maximum(alpha[..., None], 1, dtype=np.float32))).round()
        samples = samples.clip(max=top).astype(bands.dtype)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = top - samples
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        light = (top - samples).astype(np.uint32)
        samples = ((light[..., :3] * light[..., 3:] + top // 2) // top).astype(bands.dtype)
    elif page.photometric == PHOTOMETRIC.PALETTE:
        table = page.colormap.T
        samples, palette = indices, (table >> 8 if table.max() > 255 else table).astype(np.uint8)
    picture = Picture(samples, palette, alpha)
    if bands.shape[2] > colours + (alpha is not None):
        used = "first is" if colours == 1 else f"first {colours} are"
        picture = replace(picture, notes=(f"of its {bands.shape[2]} channels only the {used} used",))
    return picture


def _fill_the_type(bands: np.ndarray, bits: int | tuple[int, ...]) -> np.ndarray:
    """Widen packed samples, such as those of 4 or 12 bits, so that white is the largest uint8 or uint16."""
    if isinstance(bits, tuple) or bits >= 16 or (bits == 8 and bands.dtype == np.uint8):
        return bands
    if bits < 8:
        return (bands.astype(np.uint16) * 255 // ((1 << bits) - 1)).astype(np.uint8)
    return bands << (16 - bits)


def _convert(data: bytes, page: Any) -> Picture:
    """Lab, YCbCr and the compressions of old scanners, which libtiff turns into RGB."""
    try:
        return from_pillow(open_header(io.BytesIO(data)))
    except (OSError, ValueError):
        colour, packing = (getattr(tag, "name", tag) for tag in (page.photometric, page.compression))
        raise Unusable(
            f"it is a TIFF with {colour} colours and {packing} compression that cannot be decoded; "
            "save it as RGB TIFF or PNG"
        ) from None
