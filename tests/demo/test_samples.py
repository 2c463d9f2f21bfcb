from tamis.accounts.credentials import issue_token
from tamis.accounts.service import find_user
from tamis.database.engine import writing
from tamis.demo.loading import DEMO_USER, load_samples
from tamis.projects.service import projects_of
from tests.client import Client


def test_every_sample_imports_and_gets_a_model(sqlite_site):
    load_samples()
    load_samples()
    with writing() as db:
        user = find_user(db, DEMO_USER)
        headers = {"Authorization": f"Bearer {issue_token(db, user)}"}
        projects = [project for project, _ in projects_of(db, user)]
    demo = Client(sqlite_site.browser(headers=headers), sqlite_site.wait)
    presets = [project.settings.preset for project in projects]
    assert presets == ["moderation", "citation", "essay", "entities"]
    for project in projects:
        demo.settle(project.id)
        rows = demo.export(project.id)
        assert len(rows) >= 30, project.name
        assert all(row["suggestion"] is not None for row in rows), project.name
        assert demo.next(project.id)
        assert project.name.startswith("Sample: ")
        assert "model-written" in project.settings.guidelines
