"""Commands that run the server and its workers. Each imports what it needs, to start quickly."""

import gc
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated

import typer

from tamis.config import config
from tamis.errors import TamisError
from tamis.jobs.queues import Queue

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def migrate() -> None:
    """Bring the database to the current schema."""
    from sqlalchemy.exc import OperationalError

    from tamis.database import migrate as schema

    try:
        schema.migrate()
    except OperationalError as error:
        raise TamisError(f"The database cannot be opened: {error.orig}") from None


def serve(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT) -> None:
    """Serve the app. Without TAMIS_REDIS_URL, run its workers too."""
    _serve(host, port, _first_admin_greeting)


def demo(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT) -> None:
    """Load the sample projects, serve the app, and print a sign-in link."""
    from tamis.demo.loading import load_samples

    _serve(
        host, port, lambda address: f"Open this link to sign in:\n\n  {address}{load_samples()}\n"
    )


def _first_admin_greeting(address: str) -> str:
    from tamis.accounts.links import first_admin_path
    from tamis.database.engine import writing

    with writing() as db:
        path = first_admin_path(db)
    return f"Open this link to create the first admin:\n\n  {address}{path}\n" if path else ""


def _serve(host: str, port: int, greeting: Callable[[str], str]) -> None:
    import uvicorn

    from tamis.web.app import create_app
    from tamis_workers.embedded import supervised_workers

    listener = _listen(host, port)
    shown_host = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
    shown_host = f"[{shown_host}]" if ":" in shown_host else shown_host
    address = config().public_url or f"http://{shown_host}:{listener.getsockname()[1]}"
    migrate()
    _exit_on_termination()
    with nullcontext() if config().redis_url else supervised_workers():
        options = uvicorn.Config(
            create_app(),
            log_level="warning",
            access_log=False,  # Paths hold one-time links.
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        gc.freeze()  # Looking through all the loaded code for garbage would stall a request.
        print(f"Tamis is at {address}. Ctrl+C stops it.\n{greeting(address)}", flush=True)
        uvicorn.Server(options).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise TamisError(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from None


def _exit_on_termination() -> None:
    """Unwinds the stack, so that workers are stopped and their jobs handed back."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))


def worker(
    queue: Annotated[
        list[Queue] | None, typer.Option(help="A queue to serve. The default is all three.")
    ] = None,
) -> None:
    """Run jobs: through Celery if TAMIS_REDIS_URL is set, else from the database."""
    queues = queue or list(Queue)
    if redis_url := config().redis_url:
        from tamis_workers import celery

        celery.work(queues, redis_url)
    else:
        from tamis_workers import embedded

        migrate()
        _exit_on_termination()
        embedded.work(queues)


def ping() -> None:
    """Fail unless a worker on this host is alive. For health checks."""
    from tamis.database.engine import reading
    from tamis.jobs.service import live_workers

    with reading() as db:
        hosts = {worker.name.rpartition(":")[0] for worker in live_workers(db)}
    if socket.gethostname() not in hosts:
        raise TamisError("No worker on this host is alive.")
