"""How one file is to be read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from tamis.config import config
from tamis.errors import TamisError
from tamis.formats.columns import ROLES, guess_roles
from tamis.formats.read import open_table
from tamis.formats.table import BadRow, ReadOptions, Row, Table
from tamis.projects.settings import Settings

LabelUse = Literal["check", "trust", "test"]

_ROWS_FOR_GUESSING = 200


def named_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Reads pairs such as `text=Remarks`."""
    named = dict(pair.partition("=")[::2] for pair in pairs)
    if not (named.keys() <= set(ROLES) and all(named.values())):
        raise TamisError(f"Name a column as ROLE=NAME. The roles are {', '.join(ROLES)}.")
    return named


class Plan(BaseModel):
    roles: dict[str, str] | None = None
    """The column for each role. Left out, they are recognised by name."""
    named: dict[str, str] = {}
    """Columns for some roles, with the rest recognised by name."""
    labels_are: LabelUse | None = None
    """What the label column is for. Left out, the preset decides."""
    encoding: str | None = None
    delimiter: str | None = None
    skip_bad_rows: bool = False
    settings: dict[str, Any] = {}
    """Labels or a scale, which take effect only if the file passes its check."""

    @contextmanager
    def open(self, path: Path, name: str, settings: Settings) -> Iterator[tuple[Table, "Plan"]]:
        """The file, and this plan with all that was left out filled in."""
        options = ReadOptions(
            encoding=self.encoding,
            delimiter=self.delimiter,
            language=settings.language,
            max_bytes=config().max_upload_bytes,
        )
        with open_table(path, name, options) as table:
            first = list(islice(table.rows, _ROWS_FOR_GUESSING))
            roles = self.roles or self.guessed_roles(table.columns, first, settings)
            to_check = settings.preset == "moderation" and "given" not in roles
            use = self.labels_are or ("check" if to_check else "trust")
            filled = self.model_copy(update={"roles": roles, "labels_are": use})
            yield replace(table, rows=chain(first, table.rows)), filled

    def guessed_roles(
        self, columns: list[str], rows: Sequence[Row | BadRow], settings: Settings
    ) -> dict[str, str]:
        guessed = guess_roles(columns, rows, settings.task.kind)
        taken = self.named.values()
        return {
            role: column for role, column in guessed.items() if column not in taken
        } | self.named

    def checked_roles(self, columns: list[str]) -> dict[str, str]:
        roles = self.roles or {}
        if "text" not in roles:
            raise TamisError(
                f"Line 1: there is no text column. The columns are: {_listed(columns)}. "
                "Name one of them “text”."
            )
        if self.labels_are == "check" and {"label", "given"} <= roles.keys():
            raise TamisError("Only one column can hold the labels to be checked. Leave one out.")
        return roles

    def refuse_absent(self, columns: list[str]) -> None:
        """In JSON a column may first appear in the last row, so ask when all have been read."""
        if absent := [column for column in (self.roles or {}).values() if column not in columns]:
            raise TamisError(
                f"There is no column “{absent[0]}”. The columns are: {_listed(columns)}."
            )


def _listed(columns: list[str]) -> str:
    return ", ".join(f"“{column}”" for column in columns[:30]) or "none"
