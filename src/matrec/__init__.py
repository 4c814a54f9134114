"""Material recognition from photographs. Public names load on first use, so importing is instant."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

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
    "KernelSVM": "classify.svm",
    "NearestNeighbours": "classify.neighbours",
    "load_model": "model.model",
    "read_image": "core.decode",
    "use_runtime": "core.runtime",
    "MatrecError": "core.errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'matrec' has no attribute {name!r}")
    return getattr(import_module(f"matrec.{_EXPORTS[name]}"), name)
