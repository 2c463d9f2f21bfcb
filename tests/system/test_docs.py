"""Runs the docs’ blocks marked `tested`, and checks the words of all other `tamis` commands."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from tamis.cli.main import app
from tamis.config import Config
from tamis.projects.settings import Settings
from tests.client import csv_bytes
from tests.comments import comments, true_label
from tests.installation import Installation

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(.*?)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def test_the_tested_blocks_run(tmp_path):
    rows = comments(400, wrong_share=0.1)
    (tmp_path / "comments.csv").write_bytes(csv_bytes([r | {"Remarks": r["text"]} for r in rows]))
    (tmp_path / "labelled.csv").write_bytes(csv_bytes([r | {"label": true_label(r)} for r in rows]))
    with Installation(tmp_path, encoder="none") as installation:
        admin = installation.admin()
        admin.load(project := admin.create(), [row | {"id": f"x{row['id']}"} for row in rows[:50]])
        environment = installation.environment | {
            "TAMIS": installation.url,
            "TOKEN": installation.run("token", "admin"),
            "PROJECT": str(project),
        }
        shell = f'tamis() {{ {shlex.join(installation.command)} "$@"; }}\n'
        tested = [(kind, code) for page in PAGES for kind, code in blocks(page) if "tested" in kind]
        for kind, code in tested:
            command = ["sh", "-ec", shell + code] if "sh" in kind else [sys.executable, "-c", code]
            done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)
            assert done.returncode == 0, (code, done.stderr.decode())
    assert len(tested) >= 6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links_exist(page):
    for _, code in blocks(page):
        for line in re.findall(r"(?:^| )tamis (\w.*)", code.replace("\\\n", " "), re.M):
            words, command = shlex.split(line, comments=True), get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {
                name for option in command.params for name in option.opts + option.secondary_opts
            }
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, (
                line
            )
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    names = [*Settings.model_fields, *(f"TAMIS_{name.upper()}" for name in Config.model_fields)]
    assert [name for name in names if f"`{name}`" not in page] == []
