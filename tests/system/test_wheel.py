import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.comments import comments, true_label
from tests.installation import Installation

ROOT = Path(__file__).parents[2]


def test_the_wheel_runs_a_campaign_outside_the_checkout(tmp_path):
    target = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", target, ROOT], check=True)
    installation = Installation(tmp_path / "elsewhere", encoder="none")
    installation.environment["PYTHONPATH"] = str(target)
    where = [sys.executable, "-c", "import tamis.resources as r; print(r.TEMPLATES)"]
    templates = subprocess.check_output(where, env=installation.environment, cwd=tmp_path)
    assert Path(os.fsdecode(templates.strip())).is_relative_to(target)
    with installation:
        admin = installation.admin()
        project = admin.create("moderation")
        admin.load(project, comments(30, wrong_share=0.1))
        assert len(admin.label(project, true_label)) == 30
        page = admin.http.get(f"/projects/{project}/label").text
        script = page.partition('<script type="module" src="')[2].partition('"')[0]
        assert "Deck" in httpx.get(installation.url + script).text
