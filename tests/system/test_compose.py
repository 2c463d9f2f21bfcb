"""Runs the commands of docker-compose.yml as processes. No image is built."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.comments import comments, true_label
from tests.installation import Installation
from tests.servers import Redis

ROOT = Path(__file__).parents[2]
PASSWORDS = {"POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def compose_config(variables):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("".join(f"{name}={value}\n" for name, value in variables.items()))
        file.flush()
        command = ["docker-compose", "--env-file", file.name, "--profile", "gpu", "config"]
        environment = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("left_out", PASSWORDS)
def test_there_is_no_default_password(left_out):
    result = compose_config({name: "x" for name in PASSWORDS if name != left_out})
    assert result.returncode
    assert f"Set {left_out}" in result.stderr


def test_its_commands_run_a_campaign(tmp_path, postgres, start_server):
    services = yaml.safe_load(compose_config(PASSWORDS).stdout)["services"]
    assert {name for name in services if "healthcheck" not in services[name]} == {"migrate"}
    redis = start_server(Redis(*services["redis"]["command"][1:]))
    variables = services["web"]["environment"]
    installation = Installation(
        tmp_path,
        encoder="none",
        database_url=postgres.new_database(),
        redis_url=variables["TAMIS_REDIS_URL"].replace("redis:6379", f"127.0.0.1:{redis.port}"),
    )

    def here(words):
        """The same words, on loopback and on a free port."""
        return [
            w.replace("0.0.0.0", "127.0.0.1").replace("8000", str(installation.port)) for w in words
        ]

    def arguments(service):
        program, *rest = here(services[service]["command"])
        assert program == "tamis"
        return rest

    installation.run(*arguments("migrate"))
    installation.start_web(*arguments("web"))
    try:
        installation.workers = [installation.spawn(*arguments(name)) for name in ("quick", "gpu")]
        admin = installation.admin()
        project = admin.create("moderation")
        admin.load(project, comments(50, wrong_share=0.1))
        admin.label(project, true_label, 5)
        admin.round(project)
        assert all(row["suggestion"] for row in admin.export(project))
        subprocess.run(
            [sys.executable, *here(services["web"]["healthcheck"]["test"][2:])], check=True
        )
        installation.run(*services["quick"]["healthcheck"]["test"][2:])
    finally:
        installation.__exit__()
    assert [arguments(name) for name in ("bulk", "deep")] == [
        ["worker", "--queue", name] for name in ("bulk", "deep")
    ]
