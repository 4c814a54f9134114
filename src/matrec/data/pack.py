"""Decode, check and crop a data set into a packed store."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from matrec.core.decode import ImageError, guess_white, read_image, read_native, read_size, to_eight_bits
from matrec.core.errors import MatrecError, listing
from matrec.core.files import atomic
from matrec.core.fingerprint import fingerprint
from matrec.core.images import Image
from matrec.core.parallel import parallel_map
from matrec.data.catalogue import look_up
from matrec.data.crop import cut_pieces, cut_region
from matrec.data.layouts import open_source
from matrec.data.photos import Listing, Photo
from matrec.data.settings import CropSettings, VirtualSettings
from matrec.data.signatures import SIGNATURE, signature
from matrec.data.store import INDEX_FILE, PIXELS_FILE, Index
from matrec.data.virtual.scenes import VirtualSet

EACH_ALONE = 0  # as `white`: a photo's scale must not depend on the photos that come with it
BYTES_PER_PIXEL = 16  # while one photo is decoded: the file, 16-bit pixels and their 8-bit copy


def pack(
    name: str,
    source: Path | None,
    out: Path,
    *,
    crop: CropSettings,
    virtual: VirtualSettings,
    seed: int,
    labelled: bool = True,
    white: int | None = None,
) -> float:
    """Write the folder that `Store` reads, whole or not at all. Return the mean seconds of one photo.

    Parameters
    ----------
    name : str
        A key of `DATASETS`.
    source : path or None
        A folder, CSV, zip or tar. `virtual` needs none.
    out : path
    crop : CropSettings
    virtual, seed : VirtualSettings, int
        What the virtual set is rendered from.
    labelled : bool
        If False, photos without a class are taken too, with the label "".
    white : int, optional
        The 16-bit value that maps to 255, as a saved model has it, or `EACH_ALONE`. By default, `crop`
        or else the brightest photo decides.

    Raises
    ------
    MatrecError
        One, which lists every unusable file and empty class.
    """
    return _write(
        out, str(source), lambda pixels: scan(name, source, pixels, crop, virtual, seed, labelled, white)
    )


def pack_files(files: list[Path], out: Path, crop: CropSettings, white: int | None = None) -> None:
    """Write a store of unlabelled image files, in the order given. Otherwise as `pack`."""
    found = Listing(Path(), "files", [Photo(file.as_posix()) for file in files])
    reader = _file_reader(found, replace(crop, masks=False), white)
    _write(out, "these photos", lambda pixels: (reader.read("folder", pixels), found))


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
    labelled: bool = True,
    white: int | None = None,
) -> tuple[Index, Listing]:
    """Index the usable photos and write their pieces to `pixels`; the others join the listing's problems."""
    if look_up(name).synthetic:
        scenes = VirtualSet(virtual, seed)
        found = Listing(Path(), "rendered class/specimen scenes", scenes.photos)
        return _Reader(found, scenes.render, crop).read(name, pixels), found
    with open_source(name, source, labelled) as found:
        if crop.masks and not any(
            photo.mask and (found.root / photo.mask).exists() for photo in found.photos
        ):
            raise MatrecError(
                f"masks is on, but {source} has no mask/ folder with the same files as image/. "
                "Add it, or turn masks off."
            )
        return _file_reader(found, crop, white).read(name, pixels), found


@dataclass
class _Decoded:
    pieces: list[Image]
    size: tuple[int, ...]
    signature: np.ndarray
    hash: str
    seconds: float
    white: int | None


@dataclass
class _Reader:
    """Decodes a listing in parallel, holding only the photos in flight."""

    found: Listing
    load: Callable[[Photo], np.ndarray]
    crop: CropSettings
    white: int | None = None
    photo_bytes: int = 0

    def read(self, name: str, pixels: BinaryIO | None) -> Index:
        photos, signatures, sizes, shapes, whites, problems = [], [], [], [], set(), []
        hashes, seconds = [], 0.0
        results = parallel_map(self._decode, self.found.photos, "Reading photos", self.photo_bytes)
        for photo, result in zip(self.found.photos, results, strict=True):
            if isinstance(result, str):
                problems.append(f"{photo.path}: {result}")
                continue
            photos.append(photo)
            signatures.append(result.signature)
            hashes.append(result.hash)
            seconds += result.seconds
            sizes.append(result.size)
            shapes.append([piece.shape[:2] for piece in result.pieces])
            whites |= {result.white} if result.white else set()
            if pixels and not problems and not self.found.problems:
                for piece in result.pieces:
                    pixels.write(piece.data)
        if self.white is None and whites:
            self.white = max(whites)
            if len(whites) > 1 and not problems:  # some photos were too dark to show the camera's depth
                if pixels:
                    pixels.seek(0)
                return self.read(name, pixels)
        self.found.problems += problems
        self.found.seconds = seconds / max(len(photos), 1)
        paths, labels, groups, roles = (
            np.array([getattr(photo, column) for photo in photos], str)
            for column in ("path", "label", "group", "roles")
        )
        return Index(
            name=name,
            paths=paths,
            labels=labels,
            groups=groups,
            roles=roles,
            signatures=np.array(signatures, SIGNATURE),
            hashes=np.array(hashes, str),
            sizes=np.array(sizes),
            shapes=np.array(shapes),
            white=self.white,
            digest=fingerprint(name, hashes, paths, labels, groups, roles),
        )

    def _decode(self, photo: Photo) -> _Decoded | str:
        """Return the photo's pieces, or the reason why it has none."""
        start = time.thread_time()
        try:
            native = self.load(photo)
            white = (self.white or guess_white(native)) if native.dtype == np.uint16 else None
            mask = read_image(self.found.root / photo.mask) if self.crop.masks and photo.mask else None
            region = cut_region(to_eight_bits(native, white), self.crop, mask)
        except ImageError as error:
            return error.reason if error.path == self.found.root / photo.path else f"its mask: {error.reason}"
        except MatrecError as error:
            return str(error)
        pieces = cut_pieces(region, self.crop)
        overview = region if self.crop.tiles else pieces[0]
        seconds = time.thread_time() - start
        record = signature(overview, region.size // 3)
        return _Decoded(pieces, native.shape[:2], record, fingerprint(pieces), seconds, white)


def _file_reader(found: Listing, crop: CropSettings, white: int | None) -> _Reader:
    photo_bytes = BYTES_PER_PIXEL * max(_area(found.root / photo.path) for photo in found.photos)
    white = crop.white if white is None else white
    return _Reader(found, lambda photo: read_native(found.root / photo.path), crop, white, photo_bytes)


def _area(path: Path) -> int:
    try:
        width, height = read_size(path)
    except ImageError:
        return 0
    return width * height
