"""Every method that matrec knows by name. Each is declared in its family's settings.py."""

import matrec.deep.settings
import matrec.descriptors.settings
import matrec.s3c.settings  # noqa: F401
from matrec.core.methods import METHODS, Method

__all__ = ["METHODS", "Method"]
