"""Shared by the tests of teams."""

import re
from contextlib import contextmanager
from html import unescape

from sqlalchemy import select

from tamis.accounts.models import User
from tamis.accounts.service import user_named
from tamis.database.engine import reading, writing
from tamis.labelling.models import Assignment, PartRead, Referral
from tamis.labelling.outside import add_answers
from tamis.pools.models import Item
from tamis.projects.locking import lock
from tamis.projects.models import Member, Project
from tests.comments import comments


def started(site, count, preset="classification", **settings):
    """A project whose items have the ids 1, 2… both outside and inside. No round has run."""
    project = site.admin.create(preset, audit_share=0, **settings)
    job = site.admin.ended(site.admin.start_import(project, comments(count)))
    assert job["state"] == "done", job["error"]
    return project


def user_id(name):
    with reading() as db:
        return db.scalar(select(User.id).where(User.name == name))


@contextmanager
def acting(project, name="admin"):
    with writing() as db:
        yield db, lock(db, project), db.get_one(Member, (project, user_named(db, name).id))


def labels(project):
    with reading() as db:
        items = select(Item.label, Item.source).where(Item.project_id == project)
        return [tuple(row) for row in db.execute(items.order_by(Item.id))]


def concerns():
    with reading() as db:
        return dict(db.execute(select(Referral.item_id, Referral.concern)).all())


def check_books(project):
    """Every running count and list is what counting afresh gives. Returns the items part read."""
    with reading() as db:
        assignments = db.scalars(select(Assignment).filter_by(project_id=project)).all()
        items = db.scalars(select(Item).filter_by(project_id=project)).all()
        answered = [a for a in assignments if a.state == "answered"]
        for item in items:
            assert item.claims == sum(a.claims_item for a in assignments if a.item_id == item.id)
        for member in db.scalars(select(Member).filter_by(project_id=project)):
            assert member.answers == sum(a.user_id == member.user_id for a in answered)
        counts = db.get_one(Project, project)
        assert counts.answers == len(answered)
        assert counts.labelled == sum(item.label is not None for item in items)
        listed = set(db.scalars(select(PartRead.item_id).filter_by(project_id=project)))
        assert listed == {item.id for item in items if 0 < item.claims < item.wanted}
        return len(listed)


def answer_all(client, project, values):
    """Answers every item that the person is handed, by a list of values in the order of ids."""
    return client.label(project, lambda item: values[int(item["external_id"]) - 1])


def attach(project, **values):
    """Each named outsider's values for the items 1, 2…, without the cost of requests."""
    answers = [(n, name, v) for name, own in values.items() for n, v in enumerate(own, 1)]
    with acting(project) as (db, locked, _):
        add_answers(db, locked, answers)


def words(response):
    """A page's text, with single spaces."""
    assert response.status_code == 200, response.text
    return " ".join(unescape(re.sub("<[^>]+>", " ", response.text)).split())
