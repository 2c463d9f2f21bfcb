"""Only a uniform sample that the model never saw may give a figure."""

import numpy as np
import pytest
from sqlalchemy import select

from tamis.database.engine import reading, writing
from tamis.labelling.outside import add_answers
from tamis.labelling.resolution import set_label
from tamis.learning.learners.table import Learner
from tamis.names import name_key
from tamis.pools import slices
from tamis.pools.models import Item, Source
from tamis.projects.locking import lock
from tamis.quality.service import held_out_predictions
from tamis.rounds.models import QueueEntry
from tests.quality.campaigns import Campaign
from tests.simulation.files import class_rows


@pytest.fixture
def trainings(monkeypatch):
    """The texts of each model's training, in order."""
    seen, real = [], Learner.fit

    def watched(learner, training):
        evidence = training.evidence
        rows = np.concatenate([evidence.answered.rows, evidence.given.rows])
        seen.append({name_key(passage.text) for passage in training.pool.passages(rows)})
        return real(learner, training)

    monkeypatch.setattr(Learner, "fit", watched)
    return seen


def classes(site, rows, **settings):
    return Campaign(site, "classification", rows, labels=["calm", "rude"], **settings)


def judged_texts(campaign):
    with reading() as db:
        ids = held_out_predictions(db, campaign.project())
        return {name_key(text) for text in db.scalars(select(Item.text).where(Item.id.in_(ids)))}


def label_directly(campaign, count, *conditions):
    """As from a search: the items with the highest draws of those that fit."""
    with writing() as db:
        project = lock(db, campaign.id)
        free = select(Item).where(Item.claims == 0, Item.source.is_(None), *conditions)
        items = db.scalars(free.order_by(Item.draw.desc()).limit(count)).all()
        for item in items:
            set_label(project, item, campaign.truth[item.external_id], Source.ADJUDICATION)
    campaign.admin.round(campaign.id)
    return {item.id for item in items}


def test_chosen_and_imported_labels_never_count_and_skips_are_reported(site):
    rows = list(class_rows(460))
    campaign = classes(site, rows[:400], audit_share=0.5)
    campaign.load(rows[400:], ("text", "label"))
    chosen = label_directly(campaign, 30, slices.in_audit(campaign.project()))
    chosen |= label_directly(campaign, 150, slices.in_training(campaign.project()))
    quality = campaign.quality()
    assert (quality["sampled"], quality["labels"], quality["estimate"]) == (0, 180, None)
    with reading() as db:
        assert not chosen & set(db.scalars(select(QueueEntry.item_id)))

    reserved = 0
    for _ in range(10):
        assignment = site.admin.next(campaign.id)
        site.admin.act(assignment, "skip")
        draw = slices.drawer(campaign.project())(assignment["item"]["text"])
        reserved += draw < campaign.project().audit_end
    assert campaign.label(1)["skipped"] == reserved > 1
    assert f"{reserved} randomly drawn items were skipped" in campaign.page()


def test_switching_between_random_and_a_strategy_never_shows_a_tainted_figure(site, trainings):
    rows = list(class_rows(300))
    copies = [row | {"text": row["text"].upper()} for row in rows]
    campaign = classes(site, rows + copies, audit_share=0.5)
    campaign.change(strategy="random")
    assert campaign.label(30)["basis"] == "cross-validation"
    texts = judged_texts(campaign)
    assert len(texts) >= 25
    assert all(sum(text not in fold for fold in trainings[-5:]) == 1 for text in texts)

    quality = campaign.change(strategy="breaking-ties")
    assert (quality["basis"], quality["estimate"], quality["curve"]) == ("audit", None, [])
    assert not judged_texts(campaign)
    sampled = campaign.label(70)["sampled"]
    assert len(judged_texts(campaign)) == sampled >= 20
    assert not judged_texts(campaign) & trainings[-1]

    # The strategy has taken the hard items, so random draws from the rest would flatter.
    quality = campaign.change(strategy="random")
    assert (quality["basis"], quality["sampled"]) == ("audit", sampled)
    assert campaign.change(audit_share=0.01)["sampled"] == sampled
    assert campaign.change(audit_closed=True)["sampled"] == sampled
    assert not judged_texts(campaign) & trainings[-1]
    assert campaign.change(audit_share=0)["obstacle"] == "audit off"
    assert "The audit is off" in campaign.page()


def test_a_card_from_the_old_queue_ends_cross_validation(sqlite_site):
    campaign = classes(sqlite_site, class_rows(200))
    sqlite_site.admin.change(campaign.id, strategy="random")
    assert campaign.project().audit_end == 0
    assert campaign.label(25)["basis"] == "audit"
    assert campaign.project().audit_end > 0


def test_a_later_import_is_never_passed_off_as_measured(sqlite_site):
    rows = list(class_rows(600))
    audited = classes(sqlite_site, rows[:200], audit_share=0.5)
    assert audited.label(55)["estimate"]
    audited.load(rows[200:])
    assert audited.quality()["obstacle"] == "new texts"

    drawn = classes(sqlite_site, rows[:200], strategy="random")
    assert drawn.label(30)["unsampled_share"] == 0
    drawn.load(rows[200:])
    assert drawn.quality()["unsampled_share"] == pytest.approx(2 / 3, abs=0.05)
    assert "for the earlier texts" in drawn.page()


def test_cross_validation_waits_for_the_queue_and_leaves_out_chosen_items(sqlite_site, trainings):
    campaign = classes(sqlite_site, class_rows(200), strategy="random")
    with writing() as db:
        elsewhere = [(item, "Ana", campaign.truth[str(item - 1)]) for item in range(1, 6)]
        add_answers(db, lock(db, campaign.id), elsewhere)
    label_directly(campaign, 5)
    assert campaign.label(30)["sampled"] == 30

    trainings.clear()
    for _ in range(3):
        sqlite_site.admin.label(campaign.id, lambda item: "calm", 1)
        sqlite_site.admin.api("POST", f"/projects/{campaign.id}/rounds")
        sqlite_site.worker.run_job(sqlite_site.worker.due_jobs()[0].id)
    quality = campaign.quality()
    assert len(trainings) == 3
    assert (quality["current"], quality["measured_at"], quality["labels"]) == (False, 40, 43)
    assert "As of 40 labels" in campaign.page()
    assert campaign.label(0)["sampled"] == 33
    assert len(trainings) == 3 + 5
