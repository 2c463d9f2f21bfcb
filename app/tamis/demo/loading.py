"""Loads each sample: a `NAME.toml` with the project's settings, and the file that it names."""

import tomllib
from pathlib import Path

from sqlalchemy.orm import Session

from tamis.accounts.links import personal_path
from tamis.accounts.models import LinkPurpose, User
from tamis.accounts.service import add_user, find_user
from tamis.database.engine import writing
from tamis.pools import imports
from tamis.pools.plan import Plan
from tamis.projects import service
from tamis.projects.settings import Settings

SAMPLES = Path(__file__).parent / "samples"
DEMO_USER = "demo"


def load_samples() -> str:
    """Loads them on the first run only. Returns the path of a link that signs the demo user in."""
    with writing() as db:
        user = find_user(db, DEMO_USER)
        if user is None:
            user = add_user(db, DEMO_USER, is_admin=True)
            for description in sorted(SAMPLES.glob("*.toml"), reverse=True):
                _load(db, user, description)
        return personal_path(db, user, LinkPurpose.SIGN_IN)


def _load(db: Session, user: User, description: Path) -> None:
    sample = tomllib.loads(description.read_text(encoding="utf-8"))
    settings = Settings.for_preset(sample["preset"], **sample["settings"])
    project = service.create(db, user, sample["name"], settings)
    with (SAMPLES / sample["file"]).open("rb") as content:
        upload = imports.receive(db, project, sample["file"], content)
    imports.start(db, project, upload, Plan())
