"""What each release stored must open in every later one. Never write these files again.

Each release has an embedded database, a backup, and the exports that they must give. Their texts
are model-written.
"""

import gzip
import json
from pathlib import Path

import pytest

from tamis.accounts.credentials import issue_token
from tamis.accounts.service import user_named
from tamis.database.engine import writing
from tamis.database.migrate import migrate
from tamis.projects.restoring import restore

STORED = Path(__file__).parent / "stored"
RELEASES = sorted(path.stem for path in STORED.glob("*.json"))


def check_whole(site, release):
    with writing() as db:
        token = issue_token(db, user_named(db, "admin"))
    site.admin.http.headers["Authorization"] = f"Bearer {token}"
    for project, rows in json.loads((STORED / f"{release}.json").read_bytes()).items():
        site.admin.round(project)
        exported = site.admin.export(project)
        assert [{name: row[name] for name in rows[0]} for row in exported] == rows
        assert all(row["suggestion"] is not None for row in exported)
        assert site.admin.next(project)


@pytest.mark.parametrize("release", RELEASES)
def test_an_embedded_database_opens(sqlite_site, configure, tmp_path, release):
    database = gzip.decompress((STORED / f"{release}.db.gz").read_bytes())
    (tmp_path / "tamis.db").write_bytes(database)
    configure(data_dir=tmp_path)
    migrate()
    check_whole(sqlite_site, release)


@pytest.mark.parametrize("release", RELEASES)
def test_a_backup_restores(site, release):
    restore(STORED / f"{release}.zip", replace=True)
    check_whole(site, release)
