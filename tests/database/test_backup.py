import sqlite3
from zipfile import ZipFile

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import text

from tamis.config import config
from tamis.database.backup import write_backup
from tamis.database.engine import writing
from tamis.database.migrate import migrate
from tamis.errors import TamisError
from tamis.projects.restoring import restore
from tests.comments import comments, true_label


def worked_on(site):
    project = site.admin.create("moderation", guidelines="Ça va 🙂")
    site.admin.load(project, comments(30, wrong_share=0.2))
    site.admin.label(project, true_label, 8)
    site.admin.settle(project)
    return project


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_restores_whole_on_either_database(request, site, configure, tmp_path, target):
    admin, project = site.admin, worked_on(site)
    before = admin.export(project), admin.project(project)["settings"]
    write_backup(tmp_path / "all.zip")
    url = request.getfixturevalue("postgres").new_database() if target == "postgres" else ""
    configure(data_dir=tmp_path / "elsewhere", database_url=url)
    migrate()
    assert restore(tmp_path / "all.zip", replace=False) is None
    assert (admin.export(project), admin.project(project)["settings"]) == before
    admin.load(project, comments(5, first_id=100))
    assert len(admin.label(project, true_label)) == 27
    assert admin.create() == project + 1


def test_replacing_needs_asking_for_and_keeps_what_it_replaces(site, tmp_path):
    project = worked_on(site)
    write_backup(tmp_path / "early.zip")
    site.admin.label(project, true_label, 3)
    with pytest.raises(TamisError, match="--replace"):
        restore(tmp_path / "early.zip", replace=False)
    kept = restore(tmp_path / "early.zip", replace=True)
    assert site.admin.project(project)["answers"] == 8
    restore(kept, replace=True)
    assert site.admin.project(project)["answers"] == 11


def test_a_worker_forgets_a_pool_that_a_restore_has_emptied(sqlite_site, tmp_path):
    admin = sqlite_site.admin
    project = admin.create("moderation", audit_share=0)
    write_backup(tmp_path / "empty.zip")
    admin.load(project, rows := comments(30, wrong_share=0.0))
    restore(tmp_path / "empty.zip", replace=True)
    swapped = {"ok": "toxic", "toxic": "ok"}
    admin.load(project, [row | {"given": swapped[row["given"]]} for row in rows])
    assert all(row["suggestion"] == row["given"] for row in admin.export(project))


def test_a_damaged_backup_changes_nothing(sqlite_site, tmp_path):
    project = worked_on(sqlite_site)
    write_backup(path := tmp_path / "all.zip")
    whole = path.read_bytes()
    with ZipFile(path) as archive:
        inside = archive.getinfo("tables/items.jsonl").header_offset + 200
    for damaged in (whole[:-100], whole[:inside] + bytes(20) + whole[inside + 20 :]):
        path.write_bytes(damaged)
        with pytest.raises(TamisError, match=r"damaged|not a whole"):
            restore(path, replace=True)
    assert sqlite_site.admin.project(project)["answers"] == 8


def test_an_upgrade_backs_up_the_embedded_database_first(sqlite_site, monkeypatch):
    worked_on(sqlite_site)
    migrate()
    assert not (config().data_dir / "backups").exists()
    monkeypatch.setattr(ScriptDirectory, "get_heads", lambda self: ["a later one"])

    def ruinous_upgrade(*_):
        with writing() as db:
            db.execute(text("DELETE FROM projects"))

    monkeypatch.setattr("alembic.command.upgrade", ruinous_upgrade)
    migrate()
    [copy] = (config().data_dir / "backups").iterdir()
    assert sqlite3.connect(copy).execute("SELECT count(*) FROM answers").fetchone() == (8,)


def test_a_database_from_a_newer_release_is_refused(sqlite_site):
    with writing() as db:
        db.execute(text("INSERT INTO alembic_version VALUES ('later')"))
    with pytest.raises(TamisError, match="newer Tamis"):
        migrate()
