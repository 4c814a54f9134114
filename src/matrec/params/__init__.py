"""The settings of a run: params.yaml, or any part of it."""

from matrec.params.loading import load_params
from matrec.params.rows import Row
from matrec.params.run import Params, flatten
from matrec.params.sections import FAMILIES, GeneralSettings, optional_path

__all__ = ["FAMILIES", "GeneralSettings", "Params", "Row", "flatten", "load_params", "optional_path"]
