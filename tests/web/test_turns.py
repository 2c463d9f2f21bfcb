"""Requests that wait for the same project share a transaction."""

import threading
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import event
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tamis.web import threads
from tests.servers import wait_until
from tests.team.steps import check_books, labels, started


def answer_together(site, project, values, on_commit):
    """The status of each answer, all sent while the project's thread is busy."""
    people = [site.member(project, f"person {number}") for number in range(len(values))]
    held = [person.next(project) for person in people]
    counter, free, busy = threads._counter(project), threading.Event(), threading.Event()
    counter._thread.submit(lambda: (busy.set(), free.wait(60)))
    busy.wait(60)
    with ThreadPoolExecutor(len(values)) as pool:
        sent = []
        for person, assignment, value in zip(people, held, values, strict=True):
            path = f"/api/v1/assignments/{assignment['id']}/answer"
            sent.append(pool.submit(person.http.put, path, json={"value": value}))
            wait_until(lambda: len(counter._waiting) == len(sent), "the request", pause=0.005)
        event.listen(Session, "before_commit", on_commit)
        free.set()
    event.remove(Session, "before_commit", on_commit)
    return [reply.result().status_code for reply in sent]


def test_a_refused_answer_costs_the_others_nothing(site):
    project, commits = started(site, 9), []
    values = ["ok", "toxic", "unheard of", "ok", 7]
    statuses = answer_together(site, project, values, lambda db: commits.append(db))
    assert statuses == [200, 200, 422, 200, 422]
    assert len(commits) == 1
    assert sorted(label for label, _ in labels(project) if label) == ["ok", "ok", "toxic"]
    check_books(project)


def test_nobody_is_told_saved_if_the_commit_fails(site):
    def fail(_db):
        raise OperationalError("COMMIT", {}, Exception("the connection was lost"))

    project = started(site, 9)
    assert answer_together(site, project, ["ok", "toxic"], fail) == [503, 503]
    assert not any(label for label, _ in labels(project))
    check_books(project)
