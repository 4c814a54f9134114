"""Material recognition from photographs. Public names load on first use, so importing is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matrec.classify.neighbours import NearestNeighbours
    from matrec.classify.svm import KernelSVM
    from matrec.core.decode import read_image
    from matrec.core.errors import MatrecError
    from matrec.core.estimator import Concatenation
    from matrec.core.runtime import use_runtime
    from matrec.deep.classifiers import DEP, DeepTEN, MuLTER, ResNet
    from matrec.deep.fisher import FisherCNN
    from matrec.deep.frozen import FrozenFeatures
    from matrec.descriptors.color import ColorPatches
    from matrec.descriptors.kdes import KernelDescriptors
    from matrec.descriptors.lbp import LBP, MLBP
    from matrec.descriptors.lqp import LQP
    from matrec.model.model import load_model
    from matrec.s3c.estimator import S3C
    from matrec.s3c.multiscale import JointS3C, StackedS3C

__version__ = "0.2.0"

_EXPORTS = {
    "LBP": "descriptors.lbp",
    "MLBP": "descriptors.lbp",
    "LQP": "descriptors.lqp",
    "ColorPatches": "descriptors.color",
    "KernelDescriptors": "descriptors.kdes",
    "S3C": "s3c.estimator",
    "StackedS3C": "s3c.multiscale",
    "JointS3C": "s3c.multiscale",
    "FrozenFeatures": "deep.frozen",
    "FisherCNN": "deep.fisher",
    "MuLTER": "deep.classifiers",
    "DeepTEN": "deep.classifiers",
    "DEP": "deep.classifiers",
    "ResNet": "deep.classifiers",
    "Concatenation": "core.estimator",
    "KernelSVM": "classify.svm",
    "NearestNeighbours": "classify.neighbours",
    "load_model": "model.model",
    "read_image": "core.decode",
    "use_runtime": "core.runtime",
    "MatrecError": "core.errors",
}
__all__ = [
    "DEP",
    "LBP",
    "LQP",
    "MLBP",
    "S3C",
    "ColorPatches",
    "Concatenation",
    "DeepTEN",
    "FisherCNN",
    "FrozenFeatures",
    "JointS3C",
    "KernelDescriptors",
    "KernelSVM",
    "MatrecError",
    "MuLTER",
    "NearestNeighbours",
    "ResNet",
    "StackedS3C",
    "load_model",
    "read_image",
    "use_runtime",
]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'matrec' has no attribute {name!r}")
    return getattr(import_module(f"matrec.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
