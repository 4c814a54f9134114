"""Settings for cropping photos and rendering the virtual set."""

from typing import Literal

from matrec.core.errors import MatrecError
from matrec.core.settings import Count, Fraction, Natural, section


@section("crop")
class CropSettings:
    """How a photo becomes the pieces that a method sees, in training and in prediction."""

    max_side: Natural = 512  # longest side of a piece; 0 keeps the size; nothing is enlarged
    region: tuple[Fraction, Fraction, Fraction, Fraction] = (0.0, 0.0, 1.0, 1.0)  # left, top, right, bottom
    tiles: Natural = 0  # n cuts n x n tiles at native resolution; 0 shrinks the whole region
    masks: bool = False  # keep only what mask/ marks in image/, as in FMD
    bit_depth: Count | Literal["auto"] = "auto"  # bits that 16-bit files really use, such as 12

    @property
    def white(self) -> int | None:
        """The 16-bit value that maps to 255, unless it is left to the data."""
        return None if self.bit_depth == "auto" else (1 << self.bit_depth) - 1

    def check(self) -> None:
        """Refuse an empty region or an impossible bit depth."""
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise MatrecError(
                f"region {list(self.region)} is empty. Give [left, top, right, bottom] as fractions "
                "of the photo, such as [0.25, 0.25, 0.75, 0.75]."
            )
        if self.bit_depth != "auto" and not 8 <= self.bit_depth <= 16:
            raise MatrecError(f"bit_depth is {self.bit_depth}. Give a number from 8 to 16, or auto.")


@section("virtual")
class VirtualSettings:
    """How much of the synthetic data set is rendered."""

    images: Count = 12  # per specimen; there are 8 materials of 4 specimens
    size: Count = 128  # side of an image in pixels
