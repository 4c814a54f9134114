"""Decode, check and crop a data set into a packed store."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from matrec.core.errors import MatrecError, listing
from matrec.core.files import atomic
from matrec.core.levels import Levels
from matrec.data.catalogue import look_up
from matrec.data.layouts import open_source
from matrec.data.photos import Listing
from matrec.data.reader import EACH_ALONE as EACH_ALONE
from matrec.data.reader import Reader
from matrec.data.settings import CropSettings, FileSettings, VirtualSettings
from matrec.data.store import INDEX_FILE, PIXELS_FILE, Index
from matrec.data.virtual.scenes import VirtualSet


def pack(
    name: str,
    source: Path | None,
    out: Path,
    *,
    crop: CropSettings,
    virtual: VirtualSettings,
    seed: int,
    files: FileSettings | None = None,
    labelled: bool = True,
    levels: Levels | None = None,
) -> float:
    """Write the folder that `Store` reads, whole or not at all. Return the mean seconds of one photo.

    Parameters
    ----------
    name : str
        A key of `DATASETS`.
    source : path or None
        A folder, table, zip or tar. `virtual` needs none.
    out : path
    crop, files : CropSettings, FileSettings
    virtual, seed : VirtualSettings, int
        What the virtual set is rendered from.
    labelled : bool
        If False, photos without a class are taken too, with the label "".
    levels : (int, int), optional
        The 16-bit values that map to 0 and 255, as a saved model has them, or `EACH_ALONE`. By default,
        `crop` or else the photos decide.

    Raises
    ------
    MatrecError
        One, which lists every unusable file and empty class.
    """
    return _write(
        out,
        str(source),
        lambda pixels: scan(name, source, pixels, crop, virtual, seed, files, labelled, levels),
    )


def pack_listing(found: Listing, out: Path, crop: CropSettings, levels: Levels | None = None) -> float:
    """Write a store of a listing's photos, in their order. Otherwise as `pack`."""
    return _write(
        out, "these photos", lambda pixels: (Reader(found, crop).read("folder", pixels, levels), found)
    )


def _write(out: Path, what: str, read: Callable[[BinaryIO], tuple[Index, Listing]]) -> float:
    if out.exists() and not (out / INDEX_FILE).exists() and (out.is_file() or any(out.iterdir())):
        raise MatrecError(f"{out} exists and is not a packed store. Choose another place, or remove it.")
    with atomic(out, folder=True) as draft, (draft / PIXELS_FILE).open("wb") as pixels:
        index, found = read(pixels)
        if found.problems:
            raise MatrecError(f"Cannot use {what}:{listing(found.problems, most=50)}")
        index.save(draft)
    return found.seconds


def scan(
    name: str,
    source: Path | None,
    pixels: BinaryIO | None,
    crop: CropSettings,
    virtual: VirtualSettings,
    seed: int,
    files: FileSettings | None = None,
    labelled: bool = True,
    levels: Levels | None = None,
) -> tuple[Index, Listing]:
    """Index the usable photos and write their pieces to `pixels`; the others join the listing's problems."""
    if look_up(name).synthetic:
        scenes = VirtualSet(virtual, seed)
        found = Listing(Path(), "rendered class/specimen scenes", scenes.photos)
        return Reader(found, crop, scenes.render).read(name, pixels), found
    with open_source(name, source, labelled, files) as found:
        if crop.masks:
            masks = {photo.mask for photo in found.photos}
            if not any(masks):
                raise MatrecError(
                    f"crop.masks is on, but {source} has no mask/ folder with the same files as image/. "
                    "Add it, or turn crop.masks off. To learn material maps, use --masks instead."
                )
            found.ignored = {path: why for path, why in found.ignored.items() if path not in masks}
        return Reader(found, crop).read(name, pixels, levels), found
