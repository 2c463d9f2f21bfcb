import csv
import json
import re

import pytest
import typer
from typer.testing import CliRunner

from tamis.cli.simulate import simulate
from tamis.errors import TamisError
from tamis.simulation.report import write_report
from tamis.simulation.workspace import run_one
from tests.simulation.files import class_rows, prepared, written

APP = typer.Typer()
APP.command()(simulate)


def test_simulate_writes_its_three_files_and_resumes(tmp_path):
    rows = class_rows(80, names=("calm", "<script>alert(1)</script>"))
    file, out = written(tmp_path, rows, "<b>&.jsonl"), tmp_path / "out"
    options = "--preset moderation --encoder none --budgets 0,20 --seeds 2 --batch 20"
    command = [str(file), *options.split(), "--strategy-option", "max-candidates=0", "--out", out]
    first = CliRunner().invoke(APP, command, catch_exceptions=False)
    assert "Wrong labels found: There are too few seeds" in first.stdout
    table = list(csv.DictReader((out / "results.csv").read_text("ascii").splitlines()))
    assert [row["budget"] for row in table] == ["0", "20"] * 4
    random = json.loads((out / "results.json").read_text())["arms"][0]
    assert random["strategy"] == "random"
    assert random["means"][1] == pytest.approx(sum(float(table[k]["metric"]) for k in (1, 3)) / 2)
    page = (out / "report.html").read_text()
    assert page.index("too few seeds") < page.index("<table")
    assert "&lt;script&gt;alert" in page
    assert not re.search(r"<script|<b>|src=|href=|url\(|\bnan\b|\bNone\b", page)
    again = CliRunner().invoke(APP, command, catch_exceptions=False)
    assert "4 of 4 runs have finished before" in again.stderr
    assert (out / "report.html").read_text() == page


def test_a_report_on_some_of_the_runs_says_so(tmp_path):
    simulation = prepared(tmp_path, class_rows(60), preset="classification", budgets=[1], batch=1)
    with pytest.raises(TamisError, match="No run has finished"):
        write_report(simulation)
    run_one(simulation, simulation.manifest.runs[1].key)
    notes = write_report(simulation).notes
    assert notes[0] == "Only 1 of 2 runs have finished."
    assert "too little to learn from" in notes[-1]
