import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import additive_chi2_kernel

from matrec.classify.pairwise import chi2_distances, nearest, squared_distances


def sparse(rows, columns, seed=0):
    values = np.random.default_rng([rows, seed]).random((rows, columns), np.float32)
    return values * (values > 0.5)


@given(st.sampled_from([1, 3, 6, 256, 259]), st.sampled_from([1, 5, 257]), st.integers(1, 70))
def test_distances_match_scikit_learn_and_scipy(n, m, d):
    a, b = sparse(n, d), sparse(m, d, 1)
    for other in (b, None):
        wide = [a.astype(float), (a if other is None else b).astype(float)]
        np.testing.assert_allclose(chi2_distances(a, other), -additive_chi2_kernel(*wide), 1e-5, 1e-12)
        np.testing.assert_allclose(squared_distances(a, other), cdist(*wide, "sqeuclidean"), atol=1e-4)


@given(st.sampled_from([1, 7, 515]), st.sampled_from([5, 512, 1100]), st.integers(1, 5))
def test_the_nearest_are_those_of_a_stable_sort(n, m, count):
    a, b = (np.rint(4 * sparse(rows, 6, seed)) for seed, rows in enumerate([n, m]))  # exact, with many ties
    expected = np.argsort(cdist(a, b, "sqeuclidean"), kind="stable")[:, :count]
    np.testing.assert_array_equal(nearest(a, b, count), expected)
