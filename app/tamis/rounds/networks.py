"""Which pretrained models and LLM a project may use, and who may name them."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from tamis.errors import Forbidden, TamisError
from tamis.learning.strategies.table import STRATEGIES
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.rounds.models import Llm
from tamis.rounds.service import abandon_rounds, request_round

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_LONGEST = 2000


def refuse_folders(names: Iterable[str]) -> None:
    """A folder could be another project's model, so it takes an admin of the installation."""
    for name in names:
        if not _HUB_NAME.fullmatch(name) or len(name) > 200 or Path(name).is_dir():
            raise Forbidden(
                f"“{name}” is not a Hugging Face name, and only an admin of this installation "
                "can choose a folder on the server."
            )


def require_llm(db: Session, project: Project, strategy: str) -> None:
    if "llm" in STRATEGIES[strategy].needs and db.get(Llm, project.id) is None:
        raise TamisError(
            f"The strategy “{strategy}” needs an LLM. Set one first, under Settings, Advanced."
        )


def set_llm(
    db: Session, project_id: int, model: str, url: str, key: str, *, by_site_admin: bool
) -> None:
    """No model removes the LLM. No key keeps the stored one, unless the address changes."""
    project, old = lock(db, project_id), db.get(Llm, project_id)
    model, url, key = model.strip(), url.strip(), key.strip()
    if max(map(len, (model, url, key))) > _LONGEST:
        raise TamisError(f"An LLM’s name, address and key have at most {_LONGEST:,} characters.")
    if not by_site_admin:
        if url or key or (old and old.url):
            raise Forbidden("Only an admin of this installation can set or change an endpoint.")
        refuse_folders({model} - {"", old.model if old else ""})
    in_use = "llm" in STRATEGIES[project.settings.strategy].needs
    if not model:
        if url and not old:
            raise TamisError("Give the name of the model that the endpoint serves.")
        if in_use:
            raise TamisError("The strategy needs this LLM. Choose another strategy first.")
        if old:
            db.delete(old)
        return
    if url:
        _check_address(url)
        key = key or (old.key if old and old.url == url else "")
    db.merge(Llm(project_id=project_id, model=model, url=url, key=key if url else ""))
    if in_use and project.items:
        abandon_rounds(db, project)
        request_round(db, project)


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        fits = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc
    except ValueError:
        fits = False
    if not fits:
        raise TamisError(
            "An endpoint’s address looks like https://example.org/v1. Its key has its own field."
        )
