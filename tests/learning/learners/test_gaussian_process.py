import numpy as np
import pytest
from scipy.sparse import random_array

from tamis.learning.learners.gaussian_process import gram, kernel_weights, solve


def test_left_out_predictions_match_refitting():
    rng = np.random.default_rng(0)
    covariance, targets = gram(rng.normal(size=(8, 3))) + np.eye(8), rng.normal(size=8)
    refitted = covariance[0, 1:] @ np.linalg.solve(covariance[1:, 1:], targets[1:])
    assert solve(covariance, targets).left_out[0] == pytest.approx(refitted)


def test_weights_find_the_kernel_that_made_the_targets():
    rng = np.random.default_rng(0)
    useful, useless = rng.normal(size=(2, 200, 40)) / np.sqrt(40)
    targets = useful @ rng.normal(size=40) + rng.normal(0, 0.3, 200)
    kernels = np.array([gram(useful), gram(useless), np.eye(200)])
    signal, idle, noise = kernel_weights(kernels, targets, np.full(3, 0.3))
    assert signal == pytest.approx(1, rel=0.5)
    assert idle < 0.05
    assert noise == pytest.approx(0.09, rel=0.3)


def test_sparse_inner_products_match_dense_ones():
    block = random_array((60, 200), density=0.05, format="csr", rng=0)
    assert np.allclose(gram(block), block.toarray() @ block.toarray().T)
