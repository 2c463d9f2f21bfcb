"""A model's figures on the test rows."""

import numpy as np

from tamis.learning.evaluation import metrics, tokens
from tamis.learning.evaluation.assessment import exactly_right
from tamis.learning.evaluation.calibration import Calibration, calibration
from tamis.learning.evaluation.scoring import score_checks
from tamis.learning.model import Model, Prediction
from tamis.learning.task import Array, Labels
from tamis.simulation.corpus import Corpus


def measure(
    corpus: Corpus, model: Model | None, answered: Labels
) -> tuple[dict[str, float], Calibration | None]:
    task, truth = corpus.task, corpus.test_truth
    if model is None:
        # All that answers this alike can teach is to repeat the first of them.
        first = answered.values[:1] if len(answered) else corpus.truth[:1]
        guess = 0.0
        if task.kind == "class":
            guess = metrics.metric(task, truth, np.repeat(first, len(truth)))
        return {"metric": guess}, None
    prediction = model.predict(corpus.test, np.arange(len(truth)))
    figures = {"metric": metrics.metric(task, truth, prediction.values)}
    if task.kind == "spans":
        fit = _tagging(corpus, prediction, figures)
    else:
        fit = calibration(prediction.confidence, exactly_right(task, truth, prediction.values))
    if task.kind == "score":
        checks = score_checks(truth.ravel(), prediction.values.ravel(), task.scale)
        wanted = (check for check in checks if check.name in ("exact", "adjacent", "smd"))
        figures |= {check.name: check.value for check in wanted if check.value is not None}
    return figures | {"ece": fit.error}, fit


def _tagging(corpus: Corpus, prediction: Prediction, figures: dict[str, float]) -> Calibration:
    words, types = corpus.test.features.words, len(corpus.task.labels)
    assert words is not None
    gold, guess = (
        tokens.word_tags(spans, words.starts, words.offsets)
        for spans in (corpus.test_truth, prediction.values)
    )
    figures["macro_f1"] = metrics.entity_macro_f1(corpus.test_truth, prediction.values, types)
    figures["token_f1"] = tokens.token_macro_f1(gold, guess, types)
    figures["bias"] = tokens.bias(gold, guess)
    chances: Array = prediction.probabilities
    return calibration(chances.max(1), chances.argmax(1) == gold)
