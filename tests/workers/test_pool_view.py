import random

import pytest
from sqlalchemy import select, update

from tamis.database.engine import reading, writing
from tamis.labelling.models import Assignment
from tamis.pools.models import Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis_workers.pool_view import imported, labelled
from tamis_workers.snapshot import take_snapshot
from tests.team.steps import started

KINDS = [
    ("classification", {}, ["ok", "toxic"]),
    ("essay", {"scale": [-1, 3]}, [-1, 0, 3, "blank"]),
    ("entities", {"labels": ["a b"]}, [[], [[0, 1, "a b"]], [[0, 1, "a b"], [2, 3, "a b"]]]),
]


@pytest.mark.parametrize(("preset", "settings", "values"), KINDS)
@pytest.mark.parametrize("given_share", [0, 0.6])
def test_facts_and_labels_are_those_of_the_rows(site, preset, settings, values, given_share):
    project, rng = site.admin.create(preset, **settings), random.Random(0)
    site.admin.ended(site.admin.start_import(project, [{"text": f"Text {n}"} for n in range(40)]))
    started(site, 3)
    rows = [
        {
            "id": id_,
            "draw": rng.randrange(-DRAW_RANGE, DRAW_RANGE),
            "wanted": rng.randrange(3),
            "weak": rng.choice([None, 0, 1]),
            "given": rng.choice(values) if rng.random() < given_share else None,
            "label": rng.choice([*values, None]),
            "labelled_at": rng.randrange(9),
        }
        for id_ in range(1, 41)
    ]
    with writing() as db:
        db.execute(update(Item), rows)
        stored = db.get_one(Project, project)
        stored.pool_version += 1
    facts = imported(stored)
    assert facts.ids.tolist() == [row["id"] for row in rows]
    assert facts.draws.tolist() == [row["draw"] for row in rows]
    assert facts.wanted.tolist() == [row["wanted"] > 0 for row in rows]
    with reading() as db:
        labels = labelled(db, stored).known
    oldest_first = sorted(rows, key=lambda row: row["labelled_at"])
    for known, name, order in ((facts.given, "given", rows), (labels, "label", oldest_first)):
        found = known.ids, known.draws, stored.settings.kind.from_array(known.values)
        trainable = [row for row in order if row[name] not in (None, "blank")]
        assert list(zip(*found, strict=True)) == [(r["id"], r["draw"], r[name]) for r in trainable]
    weak = {row["id"]: row["weak"] for row in rows if row["weak"] is not None}
    assert dict(zip(facts.weak.ids, facts.weak.values, strict=True)) == weak


def test_an_empty_pool_has_no_facts(site):
    project = site.admin.create()
    with reading() as db:
        facts = imported(db.get_one(Project, project))
    assert len(facts.ids) == len(facts.given.ids) == 0


@pytest.mark.parametrize("seed", [0, 1])
def test_snapshots_follow_any_order_of_changes(site, seed):
    project, rng = started(site, 25, overlap=2), random.Random(seed)
    site.admin.settle(project)
    people, held = [site.admin, site.member(project, "ana"), site.member(project, "ben")], []
    for step in range(90):
        person, action = rng.choice(people), rng.choice(["answer"] * 4 + ["skip", "flag", "undo"])
        if (assignment := person.next(project)) and rng.random() < 0.7:
            held.append((person, assignment))
        if held:
            person, assignment = held[-1] if rng.random() < 0.7 else rng.choice(held)
            if action == "answer":
                person.answer(assignment, rng.choice(["ok", "toxic"]))
            else:
                person.act(assignment, action)
        if step % 3:
            continue
        with reading() as db:
            stored = db.get_one(Project, project)
            snapshot = take_snapshot(db, stored)
            items = db.scalars(select(Item).order_by(Item.labelled_at)).all()
            passed = Assignment.state.in_(["skipped", "flagged"])
            passed = set(db.scalars(select(Assignment.item_id).where(passed)))
        labels = snapshot.labels.ids, stored.settings.kind.from_array(snapshot.labels.values)
        assert list(zip(*labels, strict=True)) == [(i.id, i.label) for i in items if i.label]
        free = {item.id for item in items if not item.claims and not item.label} - passed
        assert set(snapshot.pool.ids[snapshot.candidates]) == free
