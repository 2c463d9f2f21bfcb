import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tamis.learning.learners.linear.logistic import logits_of, softmax, solve


@pytest.mark.parametrize(("classes", "spread"), [(2, 1), (4, 1), (3, 4)])
def test_each_fold_agrees_with_scikit_learn(classes, spread):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=80)
    inputs = rng.normal(size=(80, 6)) + rng.normal(size=(classes, 6))[labels] / 2
    inputs = (inputs * spread).astype(np.float32)
    weights = (rng.uniform(0.5, 2, (2, 80)) * (rng.random((2, 80)) < 0.8)).astype(np.float32)

    def kernel(alpha):
        return alpha @ inputs @ inputs.T

    found = softmax(logits_of(kernel(solve(kernel, labels, weights, np.zeros((classes, 80))))))
    for fold, fold_weights in enumerate(weights):
        # With two classes, scikit-learn penalises one logit where this penalises both.
        reference = LogisticRegression(C=2 if classes == 2 else 1, fit_intercept=False)
        expected = reference.fit(inputs, labels, fold_weights).predict_proba(inputs)
        assert np.abs(found[:, fold].T - expected).max() < 0.03
