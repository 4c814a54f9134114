"""What a file holds, before it becomes 8-bit RGB."""

from dataclasses import dataclass, replace

import numpy as np

from matrec.core.errors import MatrecError

MAX_PIXELS = 120_000_000
TOO_LARGE = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels; shrink or crop it"


class Unusable(MatrecError):
    """Why a picture cannot be used, and the remedy. Whoever catches it knows the file's name."""


@dataclass(frozen=True)
class Picture:
    samples: np.ndarray  # (height, width, 1 or 3), uint8 or uint16; with a palette, its indices
    palette: np.ndarray | None = None  # (entries, 3) uint8
    alpha: np.ndarray | None = None  # (height, width); 0 is transparent
    notes: tuple[str, ...] = ()  # what the file holds besides, and is not used
    full_size: tuple[int, int] | None = None  # height and width in the file, if it was decoded smaller

    @classmethod
    def of_bands(cls, bands: np.ndarray) -> "Picture":
        """From grey, grey and alpha, RGB or RGBA."""
        bands = as_unsigned(np.atleast_3d(bands))
        return cls(bands) if bands.shape[2] % 2 else cls(bands[..., :-1], alpha=bands[..., -1])

    @property
    def size(self) -> tuple[int, int]:
        return self.full_size or (self.samples.shape[0], self.samples.shape[1])

    @property
    def colours(self) -> np.ndarray:
        return (
            self.samples if self.palette is None else self.palette.take(self.samples[..., 0], 0, mode="clip")
        )

    def upright(self, orientation: object) -> "Picture":
        """Turned and mirrored as an EXIF or TIFF orientation says."""
        if not isinstance(orientation, int) or not 2 <= orientation <= 8:
            return self
        return replace(
            self,
            samples=_turn(self.samples, orientation),
            alpha=None if self.alpha is None else _turn(self.alpha[..., None], orientation)[..., 0],
            full_size=self.full_size[::-1] if self.full_size and orientation > 4 else self.full_size,
        )

    def first_of(self, count: int, things: str) -> "Picture":
        """With a note, if the file holds more than one of `things`."""
        note = f"only the first of its {things} is used"
        return replace(self, notes=(*self.notes, note)) if count > 1 else self


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Unusable(TOO_LARGE)


def as_unsigned(values: np.ndarray) -> np.ndarray:
    """As uint8 or uint16, if that loses nothing."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "iu":
        raise Unusable("its pixels are floating-point numbers; save it with 8 or 16 unsigned bits")
    if values.dtype != np.uint16 and (values.min() < 0 or values.max() > 65535):
        raise Unusable("it holds values outside 0 to 65535; save it with 8 or 16 unsigned bits")
    return values.astype(np.uint16, copy=False)


def _turn(bands: np.ndarray, orientation: int) -> np.ndarray:
    pixels = np.ascontiguousarray(bands).view(f"V{bands.shape[2] * bands.itemsize}")  # moved whole, for speed
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::down, ::across].copy().view(bands.dtype)
