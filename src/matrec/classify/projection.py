"""Two coordinates for each image, to show how a descriptor arranges the classes."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from matrec.classify.scaling import standardised
from matrec.core.parallel import single_threaded


def project(features: np.ndarray) -> np.ndarray:
    """The first two principal components, (n, 2), of features (n, d) scaled as for a linear SVM.

    Non-negative features are square-rooted, and all are standardised. Labels play no part.
    """
    with single_threaded():
        directions, lengths, _ = randomized_svd(standardised(features), 2, n_iter=5, random_state=0)
    return np.pad(directions * lengths, ((0, 0), (0, 2 - len(lengths))))
