"""The `tamis` command."""

import logging
import sys

import typer

from tamis.cli import backup, files, methods, predict, serve, simulate, users
from tamis.errors import TamisError

app = typer.Typer(
    help="Label text with active learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    serve.demo,
    serve.worker,
    serve.migrate,
    serve.ping,
    users.token,
    files.export,
    backup.backup,
    backup.restore,
    simulate.simulate,
    predict.predict,
    methods.strategies,
    methods.learners,
):
    app.command()(command)
app.command("import")(files.import_file)
app.add_typer(users.app, name="user")


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        app()
    except TamisError as error:
        sys.exit(f"tamis: {error}")
    except OSError as error:
        sys.exit(
            f"tamis: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
