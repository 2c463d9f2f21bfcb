import csv
import io
import json
from zipfile import ZipFile

import pytest
from transformers import pipeline
from typer.testing import CliRunner

from tamis.cli.main import app
from tests.rounds.steps import deep_options, jobs, page, post, started, tiny

KEY = "sk-never-shown"


def applied(admin, project, **options):
    post(admin, f"/projects/{project}/model/applications", **options)
    admin.settle(project)
    assert jobs("apply_model")[-1].error is None
    text = admin.http.get(f"/projects/{project}/model/applications/latest").content
    return list(csv.DictReader(io.StringIO(text.decode("utf-8-sig"))))


def downloaded(admin, project, folder):
    (path := folder / "m.zip").write_bytes(
        admin.http.get(f"/api/v1/projects/{project}/model").content
    )
    return path


def test_the_form_saves_a_method_with_its_options(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    path = f"/projects/{project}/settings/advanced"
    shown = page(admin, path)
    assert "torn between two labels" in shown
    assert "gaussian-entropy" not in shown
    assert "{x} This text is [mask]." in page(admin, f"{path}/options?part=learner&learner=pet")
    refusal = admin.http.post(path, data={"strategy": "vog"})
    assert (refusal.status_code, "Choose the learner fine-tune" in refusal.text) == (422, True)
    form = {
        "learner": "pet",
        "learner.pet.patterns": "{x} So [mask].\r\n\r\n[mask]: {x}",
        "learner.pet.verbalizers.0": "ok",
        "learner.pet.verbalizers.1": "rude",
        "learner.pet.epochs": "",
        "learner.pet.recipe": "default",
        "strategy": "dbal",
        "strategy.dbal.passes": "4",
        "strategy.dbal.skip_near_duplicates": ["false", "true"],
    }
    post(admin, path, data=form)
    settings = admin.project(project)["settings"]
    assert settings["strategy_options"] == {"passes": 4}
    assert settings["learner_options"] == {
        "patterns": ["{x} So [mask].", "[mask]: {x}"],
        "verbalizers": {"toxic": "rude"},
    }
    assert 'value="rude"' in page(admin, path)
    assert admin.http.post(path, data=form | {"learner.pet.patterns": "no"}).status_code == 422


def test_endpoints_and_folders_take_a_site_admin_and_the_key_stays_hidden(sqlite_site, tmp_path):
    admin = sqlite_site.admin
    project = started(admin, "score")
    home, colleague = f"/projects/{project}", sqlite_site.member(project, "colleague", "admin")
    llm = {"model": "judge", "url": "https://llm.invalid/v1", "key": KEY}
    for path, form, status in [
        ("advanced", {"strategy": "genai-difficulty"}, 422),
        ("advanced", {"encoder": str(tmp_path)}, 403),
        ("advanced", {"challenger.fine-tune.encoder": "../models"}, 403),
        ("llm", {"model": str(tmp_path)}, 403),
        ("llm", llm, 403),
        ("llm", {"model": "owner/name"}, 303),
    ]:
        assert colleague.http.post(f"{home}/settings/{path}", data=form).status_code == status
    changes = {"encoder": str(tmp_path)}
    assert colleague.http.patch(f"/api/v1{home}/settings", json=changes).status_code == 403
    post(admin, f"{home}/settings/llm", data=llm)
    admin.round(project)
    assert "A key is stored" in page(admin, f"{home}/settings/advanced")
    for path in (f"{home}/settings/advanced", f"{home}/model", f"/api/v1{home}"):
        assert KEY not in page(admin, path)
    assert KEY.encode() not in downloaded(admin, project, tmp_path).read_bytes()
    post(admin, f"{home}/settings/llm", data=llm | {"url": "https://other.invalid", "key": ""})
    assert "A key is stored" not in page(admin, f"{home}/settings/advanced")


def test_the_model_is_applied_to_the_pool_and_to_a_file(site):
    admin = site.admin
    assert "no model yet" in page(admin, f"/projects/{admin.create()}/model")
    project = started(admin)
    assert "A quick model is serving" in page(admin, f"/projects/{project}/model")
    suggested = [(row["id"], row["suggestion"]) for row in admin.export(project)]
    assert [(row["id"], row["suggestion"]) for row in applied(admin, project)] == suggested
    lines = b'{"text": "stupid idiot"}\n{"text": ""}\n{oops\n{"text": "thanks", "suggestion": "x"}'
    rows = applied(admin, project, files={"file": ("new.jsonl", lines)})
    assert [row["suggestion"] for row in rows] == ["toxic", "", "", "ok"]
    assert rows[2]["problem"].startswith("Line 3")
    assert rows[3]["original_suggestion"] == "x"


@pytest.mark.parametrize("model", ["class", "score", "spans", "deep"])
def test_a_download_predicts_as_the_project_does(sqlite_site, configure, tmp_path, model):
    admin = sqlite_site.admin
    if model == "deep":
        project = started(admin, learner="fine-tune", learner_options=deep_options())
    else:
        project = started(admin, model, encoder=tiny() if model == "score" else "none")
    rows, path = admin.export(project), downloaded(admin, project, tmp_path)
    (texts := tmp_path / "texts.txt").write_text("\n".join(row["text"] for row in rows))
    configure(data_dir=tmp_path / "nowhere")
    ran = CliRunner().invoke(app, ["predict", str(path), str(texts)], catch_exceptions=False)
    said = [json.loads(line)["suggestion"] for line in ran.stdout.splitlines()]
    assert said == [row["suggestion"] for row in rows]
    assert not (tmp_path / "nowhere").exists()
    ZipFile(path).extractall(tmp_path / "unpacked")
    assert "24 trusted labels" in (tmp_path / "unpacked/README.md").read_text()
    if model == "deep":
        classify = pipeline("text-classification", str(tmp_path / "unpacked/model"))
        assert [one["label"] for one in classify([row["text"] for row in rows[:5]])] == said[:5]


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (path := tmp_path / "texts.csv").write_text("text\nhello\n")
    refusal = CliRunner().invoke(app, ["predict", str(path), str(path)]).exception
    assert "is not a whole Tamis model" in str(refusal)
