import json

import pytest
from typer.testing import CliRunner

from tamis.cli.main import app
from tamis.errors import TamisError
from tamis_workers.worker import JobWorker


def tamis(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_files_go_in_and_out_with_no_server(sqlite_site, tmp_path, monkeypatch):
    monkeypatch.setattr(JobWorker, "_beat", lambda self: None)  # It would outlive this test.
    project = sqlite_site.admin.create()
    file, faulty = tmp_path / "in.csv", tmp_path / "faulty.csv"
    file.write_text("id;Remarks;label\n007;=first;ok\n8;second;rude\n")
    command = "import", "test", file, "--column", "text=Remarks", "--bad-rows", faulty
    with pytest.raises(TamisError, match="Line 3"):
        tamis(*command)
    assert "second" in faulty.read_text()
    assert tamis(*command, "--skip-bad-rows").stdout == "Added 1, already here 0, skipped 1.\n"
    tamis("export", project, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == (printed := tamis("export", project, "-").stdout)
    assert json.loads(printed).items() >= {"id": "007", "text": "=first", "label": "ok"}.items()
    with pytest.raises(TamisError, match="not an export format"):
        tamis("export", project, tmp_path / "out.pdf")
    with pytest.raises(TamisError, match="No project is called"):
        tamis("export", "other", "-")
