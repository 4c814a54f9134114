"""The integer products against numpy's, and the encoder that is built of them against the float one."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numba.extending import intrinsic

from matrec.patches.whitening import Whitening
from matrec.s3c import S3CModel
from matrec.s3c.cpu import products
from matrec.s3c.cpu.integer import IntegerEncoder
from matrec.s3c.cpu.lanes import WIDTH, store
from matrec.s3c.cpu.products import TILE, round_matrix, round_vectors
from matrec.s3c.unrolled import Unrolled, starting_gains


@njit
def rounded(matrix, vectors, words, steps):
    store(steps, 0, round_vectors(vectors, matrix, words))


def compile_product():
    """A new `multiply`, for the instructions that the module names at present."""
    multiply = intrinsic(products.multiply.__wrapped__)

    @njit
    def product(matrix, words, sums):
        for tile in range(len(sums)):
            multiply(matrix.values, matrix.starts, tile, words, sums[tile])

    return product


def check_product(product, kind, rows, length, seed):
    """The hardest vectors lie along a row of the matrix, or along one axis."""
    rng, size = np.random.default_rng(seed), np.dtype(kind).itemsize
    plain = rng.normal(size=(rows * TILE, length * TILE)) * rng.lognormal(0, 3, (rows * TILE, 1))
    plain[0], plain[1], plain[2], plain[3, 2:] = 0, 1, np.sign(plain[2]), 0
    along = [plain[:TILE], -plain[:TILE], np.eye(TILE, length * TILE), rng.normal(size=plain[:TILE].shape)]
    vectors, matrix = np.vstack(along).T.astype(np.float32, order="C"), round_matrix(plain, kind)
    words, steps = np.empty((len(vectors) * size // 4, WIDTH), np.int32), np.empty((1, WIDTH), np.float32)
    rounded(matrix, vectors, words, steps)
    product(matrix, words, sums := np.empty((rows, TILE, WIDTH), np.int32))

    left = matrix.values.swapaxes(1, 2).reshape(plain.shape).astype(np.int64)
    stored = words.T.copy().view(np.uint8 if size == 1 else np.int16)
    right = stored.T.astype(np.int64) - 128 * (size == 1)
    np.testing.assert_array_equal(sums.reshape(-1, WIDTH), left @ right)
    assert np.abs(vectors / steps - right).max() < 0.51
    assert np.abs(plain / matrix.steps[:, None] - left).max() < 0.51
    assert np.linalg.norm(right[:, -1]) > 100  # so the rounding is fine


@pytest.mark.parametrize(("bits", "vnni"), [(128, False), (256, False), (512, False), (512, True)])
def test_products_are_exact_and_never_overflow_with_any_instructions(monkeypatch, bits, vnni):
    if (bits, vnni) > (products._BITS, products._VNNI):
        pytest.skip("this processor lacks them")
    monkeypatch.setattr(products, "_BITS", bits)
    monkeypatch.setattr(products, "_VNNI", vnni)
    product = compile_product()

    @given(st.sampled_from([np.int8, np.int16]), st.integers(1, 3), st.integers(1, 250), st.integers(0, 99))
    def check(kind, rows, length, seed):
        check_product(product, kind, rows, length, seed)

    check()


@given(st.integers(1, 80), st.integers(1, 700), st.integers(1, 70), st.integers(2, 4), st.integers(0, 99))
def test_the_encoder_follows_the_float_one_at_any_size(pixels, units, count, steps, seed):
    rng = np.random.default_rng(seed)
    patches = rng.integers(256, size=(300, pixels), dtype=np.uint8)
    patches[0], patches[1] = 255, 255 * (patches[1] > 127)
    whitening, rank = Whitening.fit(patches, 0.1), rng.integers(pixels // 2, pixels) + 1
    W = torch.nn.functional.normalize(torch.from_numpy(rng.normal(size=(rank, units))).float(), dim=0)
    plain = Unrolled(S3CModel(W, b=-4, mu=0.1, alpha=1, beta=3), torch.float32, starting_gains(steps))
    wanted = plain(whitening(patches[:count]) @ torch.from_numpy(whitening.axes[:, :rank]))[0].numpy()
    found = IntegerEncoder(whitening, W.numpy(), plain.tables.numpy()).spikes(patches[:count])
    assert np.linalg.norm(found - wanted) <= 0.05 * np.linalg.norm(wanted)
