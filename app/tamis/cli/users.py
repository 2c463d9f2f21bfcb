"""Commands that manage accounts."""

from typing import Annotated

import typer

from tamis.cli.serve import DEFAULT_HOST, DEFAULT_PORT, migrate
from tamis.config import config

app = typer.Typer(help="Manage accounts.", no_args_is_help=True)


def _print_password_link(name: str, *, create: bool, admin: bool = False) -> None:
    from tamis.accounts import links, service
    from tamis.accounts.models import LinkPurpose
    from tamis.database.engine import writing

    migrate()
    with writing() as db:
        user = (
            service.add_user(db, name, is_admin=admin) if create else service.user_named(db, name)
        )
        path = links.personal_path(db, user, LinkPurpose.PASSWORD)
    print((config().public_url or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}") + path)


@app.command()
def add(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="Let them create projects.")] = False,
) -> None:
    """Create an account, and print a one-time link for setting its password."""
    _print_password_link(name, create=True, admin=admin)


@app.command()
def reset(name: str) -> None:
    """Print a one-time link for setting a new password."""
    _print_password_link(name, create=False)


def token(name: str) -> None:
    """Print a new API token for a user."""
    from tamis.accounts import credentials, service
    from tamis.database.engine import writing

    migrate()
    with writing() as db:
        secret = credentials.issue_token(db, service.user_named(db, name))
    print(secret)
