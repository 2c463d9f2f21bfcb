"""Brings the database to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from tamis.config import config
from tamis.database.engine import engine, reading
from tamis.database.schema import now
from tamis.errors import TamisError
from tamis.features import load_models
from tamis.resources import MIGRATIONS


def _alembic() -> Config:
    settings = Config()
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return settings


def revisions_of(connection: Connection) -> list[str]:
    return sorted(MigrationContext.configure(connection).get_current_heads())


def check_known(revisions: list[str], what: str) -> None:
    known = {script.revision for script in ScriptDirectory.from_config(_alembic()).walk_revisions()}
    if not known.issuperset(revisions):
        raise TamisError(f"{what} was written by a newer Tamis. Upgrade Tamis to open it.")


def upgrade(connection: Connection, revision: str = "heads") -> None:
    """Runs inside the caller's transaction."""
    settings = _alembic()
    settings.attributes["connection"] = connection
    command.upgrade(settings, revision)


def backup_path(name: str) -> Path:
    """A place in the data folder for a backup that Tamis makes by itself."""
    folder = config().data_dir / "backups"
    folder.mkdir(exist_ok=True)
    return folder / f"{now():%Y-%m-%d-%H%M%S-%f}-{name}"


def migrate() -> None:
    load_models()
    with reading() as db:
        current = revisions_of(db.connection())
    check_known(current, "This database")
    if current == sorted(ScriptDirectory.from_config(_alembic()).get_heads()):
        return
    if current and engine().dialect.name == "sqlite":
        copier = engine().raw_connection()
        copier.cursor().execute("VACUUM INTO ?", [str(backup_path("before-upgrade.db"))])
        copier.close()
    command.upgrade(_alembic(), "heads")
