"""The learner `ccw`: a classifier that also reads a sentence's neighbours and topic."""

from tamis.learning.learners.deep_options import CcwOptions
from tamis.learning.learners.recipes import recipe_for
from tamis.learning.model import Training
from tamis_workers.neural import fitting
from tamis_workers.neural.deep_model import DeepModel
from tamis_workers.neural.fine_tune import fit_head, load

__all__ = ["fit", "load"]


def fit(training: Training, watch: fitting.Watch | None = None) -> DeepModel | None:
    training = fitting.with_defaults(training, "ccw", CcwOptions)
    recipe = recipe_for("ccw", training.task, training.options)
    return fit_head(training, recipe, "context" if training.options["context"] else "text", watch)
