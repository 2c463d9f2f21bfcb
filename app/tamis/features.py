"""Finds the modules that each feature folder contributes."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

FEATURES = (
    "accounts",
    "projects",
    "pools",
    "labelling",
    "rounds",
    "quality",
    "jobs",
    "team",
    "workspaces",
    "comparisons",
)


def feature_modules(*roles: str) -> Iterator[ModuleType]:
    """Every module named after a role, such as `pages.py` or `import_pages.py`."""
    for feature in FEATURES:
        package = import_module(f"tamis.{feature}")
        for module in iter_modules(package.__path__):
            if module.name.rpartition("_")[2] in roles:
                yield import_module(f"{package.__name__}.{module.name}")


def load_models() -> None:
    """Tables refer to each other by name, so all must be known before one is used."""
    list(feature_modules("models"))
