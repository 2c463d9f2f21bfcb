from tamis.learning.learners.deep_options import FineTuneOptions
from tamis.learning.learners.recipes import recipe_for
from tamis.learning.task import Task

ESSAYS = Task("score", "essay", scale=(0, 4))


def recipe(**options):
    return recipe_for("fine-tune", ESSAYS, FineTuneOptions.checked("fine-tune", options))


def test_options_override_only_what_they_set():
    tuned = recipe(recipe="barber", weight_decay=0, encoder="")
    assert (tuned.encoder, tuned.weight_decay) == ("microsoft/deberta-v3-base", 0)
    assert tuned.epochs_for(10_000) == 30


def test_fewer_labels_get_more_epochs():
    assert [recipe().epochs_for(count) for count in (1, 160, 100_000)] == [15, 5, 3]
