"""Gaussian-process regression over a weighted sum of kernels (Rasmussen and Williams, 2006)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from scipy.sparse import csr_array

from tamis.learning.task import Array

_PRIOR_SPREAD = 1.0
"""How far, in natural logarithms, a kernel's weight is expected to lie from its typical value."""


class Solution(NamedTuple):
    dual: Array
    left_out: Array
    """Each target as predicted from all the others."""


def kernel_weights(kernels: Array, targets: Array, typical: Array) -> Array:
    """The most probable weight of each kernel, noise included, by marginal likelihood."""
    flat = kernels.reshape(len(kernels), -1)

    def objective(steps: Array) -> tuple[float, Array]:
        weights = typical * np.exp(steps)
        inverse, log_determinant = _inverse((weights @ flat).reshape(kernels.shape[1:]))
        dual = inverse @ targets
        gradient = weights * (flat @ (inverse - np.outer(dual, dual)).ravel()) / 2
        loss = (targets @ dual + log_determinant + steps @ steps / _PRIOR_SPREAD**2) / 2
        return loss, gradient + steps / _PRIOR_SPREAD**2

    found = minimize(
        objective,
        np.zeros(len(kernels)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-5, 5)] * len(kernels),
        options={"gtol": 0.1, "maxfun": 20},
    )
    return typical * np.exp(found.x)


def solve(covariance: Array, targets: Array) -> Solution:
    inverse, _ = _inverse(covariance)
    dual = inverse @ targets
    return Solution(dual, targets - dual / np.diag(inverse))


def gram(block: Array | csr_array) -> Array:
    """All inner products of rows. Columns that many rows share go faster as a dense array."""
    if isinstance(block, np.ndarray):
        return (block @ block.T).astype(np.float64)
    shared = np.bincount(block.indices, minlength=block.shape[1]) > block.shape[0] / 20
    rare = block[:, ~shared]
    return gram(block[:, shared].toarray()) + (rare @ rare.T).toarray()


def _inverse(covariance: Array) -> tuple[Array, float]:
    """With the logarithm of the determinant."""
    factor = cholesky(covariance, lower=True, check_finite=False)
    half, _ = dpotri(factor, lower=True)
    return half + np.tril(half, -1).T, 2 * np.log(np.diag(factor)).sum()
