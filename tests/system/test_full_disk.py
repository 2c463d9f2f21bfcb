import errno
from pathlib import Path

import pytest
from sqlalchemy import event

from tamis.config import config
from tamis.database.engine import engine
from tamis.pools.staging import BATCHES
from tests.comments import comments


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no /dev/full")
def test_an_import_onto_a_full_disk_says_so_and_changes_nothing(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    job = admin.start_import(project, comments(500))
    [folder] = (config().project_dir(project) / "imports").iterdir()
    (folder / BATCHES).symlink_to("/dev/full")
    assert "The disk is full" in admin.ended(job)["error"]
    assert admin.project(project)["items"] == 0


def test_features_that_do_not_fit_say_so_and_are_made_once_there_is_room(sqlite_site, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    admin = sqlite_site.admin
    project = admin.create("moderation")
    with monkeypatch.context() as patch:
        patch.setattr("tamis.learning.features.shard.save", full)
        admin.load(project, comments(40, wrong_share=0.1))
    assert "The disk is full" in admin.http.get(f"/projects/{project}").text
    assert not list((config().project_dir(project) / "features").glob("*/*"))
    admin.round(project)
    assert all(row["suggestion"] for row in admin.export(project))
    assert "The disk is full" not in admin.http.get(f"/projects/{project}").text


def test_an_answer_that_does_not_fit_is_refused_and_can_be_sent_again(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create(rules=["x" * 40_000])
    admin.load(project, comments(5))
    path = f"/api/v1/assignments/{admin.next(project)['id']}/answer"

    def allow_no_growth(driver, _):
        driver.execute("PRAGMA max_page_count = 1")

    engine().dispose()
    event.listen(engine(), "connect", allow_no_growth)
    refusal = admin.http.put(path, json={"value": "ok", "rule": 1})
    assert (refusal.status_code, "disk is full" in refusal.json()["detail"]) == (503, True)
    assert admin.project(project)["answers"] == 0
    event.remove(engine(), "connect", allow_no_growth)
    engine().dispose()
    assert admin.http.put(path, json={"value": "ok", "rule": 1}).is_success
