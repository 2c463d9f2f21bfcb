import os
import shutil
from contextlib import ExitStack

import pytest

from tamis.config import config
from tamis.database.engine import engine
from tamis.database.migrate import migrate
from tests.installation import Installation
from tests.servers import NotInstalled, Postgres, Redis
from tests.site import Site


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI everything is installed, so a skip is a failure. Only a GPU may be missing."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("cuda"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def start_server():
    """Starts a server for the rest of the run, or skips the test if it is not installed."""
    with ExitStack() as stack:

        def start(server):
            try:
                return stack.enter_context(server)
            except NotInstalled as reason:
                pytest.skip(str(reason))

        yield start


@pytest.fixture(scope="session")
def postgres(start_server):
    return start_server(Postgres(durable=False))


@pytest.fixture(scope="session")
def redis(start_server):
    return start_server(Redis())


@pytest.fixture
def configure(monkeypatch):
    """Sets `TAMIS_*` settings for this process."""
    for name in [name for name in os.environ if name.startswith("TAMIS_")]:
        monkeypatch.delenv(name)

    def forget():
        if engine.cache_info().currsize:
            engine().dispose()
        engine.cache_clear()
        config.cache_clear()

    def set_settings(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"TAMIS_{name.upper()}", str(value))
        forget()

    yield set_settings
    forget()


def _site(configure, tmp_path, database_url=""):
    configure(data_dir=tmp_path / "data", database_url=database_url, encoder="none")
    migrate()
    return Site()


@pytest.fixture(params=["sqlite", "postgres"])
def site(request, configure, tmp_path):
    """The app in this process, once on each database."""
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""
    return _site(configure, tmp_path, url)


@pytest.fixture
def sqlite_site(configure, tmp_path):
    """For tests in which the database plays no part of its own."""
    return _site(configure, tmp_path)


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """A running `tamis serve` that tests share, with `.owner` as its admin's API client."""
    with Installation(tmp_path_factory.mktemp("embedded"), encoder="none") as installation:
        installation.owner = installation.admin()
        yield installation


@pytest.fixture(scope="session")
def team(tmp_path_factory, postgres, redis):
    """The same on Postgres, with real Celery workers."""
    servers = {"database_url": postgres.new_database(), "redis_url": redis.url}
    with Installation(tmp_path_factory.mktemp("team"), encoder="none", **servers) as installation:
        installation.owner = installation.admin()
        yield installation


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, embedded):
    """Opens a tab on `embedded`, signed in as a client’s person. Script errors fail the test."""
    contexts, errors = [], []

    def open_(client=None, path=None, **options):
        contexts.append(context := chromium.new_context(base_url=embedded.url, **options))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on(
            "console", lambda log: "Content Security Policy" in log.text and errors.append(log.text)
        )
        if client:
            context.add_cookies([embedded.session_cookie(client)])
        if path:
            page.goto(path)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not errors
