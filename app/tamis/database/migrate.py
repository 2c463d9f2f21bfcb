"""Brings the database to the current schema."""

from alembic import command
from alembic.config import Config

from tamis.resources import MIGRATIONS


def alembic_config() -> Config:
    settings = Config()
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return settings


def migrate() -> None:
    command.upgrade(alembic_config(), "heads")
