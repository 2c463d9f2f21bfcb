import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from tamis.cli import method_docs, methods
from tamis.learning.learners.table import LEARNERS
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES

app = typer.Typer()
app.command()(methods.strategies)
app.command()(methods.learners)


def run(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(("command", "table"), [("strategies", STRATEGIES), ("learners", LEARNERS)])
def test_every_row_is_listed(command, table):
    listed = json.loads(run(command, "--json"))
    assert [(row["name"], tuple(row["kinds"])) for row in listed] == [
        (row.name, row.kinds) for row in table.values()
    ]
    assert set(table) <= set(run(command).split())


def test_needs_use_known_words_that_some_learner_can_meet():
    known = FROM_LEARNER | {"embeddings", "tfidf", "labels", "history", "mlm", "llm"}
    for row in json.loads(run("strategies", "--json")):
        needs = set(row["needs"])
        assert needs <= known
        for kind in row["kinds"]:
            assert any(
                kind in r.kinds and needs & FROM_LEARNER <= r.gives for r in LEARNERS.values()
            )


def test_listing_imports_no_learning_library():
    code = "import sys, tamis.cli.methods; print(*{'scipy', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_the_docs_are_current():
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text("utf-8")
    assert all(f"`{name}`" in page for name in (*STRATEGIES, *LEARNERS))
    assert page == method_docs.with_current_tables(page), (
        "Run: python -m tamis.cli.method_docs docs/methods.md"
    )
