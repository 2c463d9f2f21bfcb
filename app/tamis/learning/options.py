"""The settings that a strategy or learner accepts."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tamis.errors import TamisError

Row = TypeVar("Row")


class Options(BaseModel):
    """Each field's description and limits feed the settings form, the CLI and the docs."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def checked(cls, owner: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values with defaults filled in."""
        try:
            return cls.model_validate(values).model_dump()
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            raise TamisError(f"The option “{name}” of {owner}: {first['msg']}.") from None


def look_up(table: Mapping[str, Row], name: str, noun: str) -> Row:
    if name not in table:
        raise TamisError(f"There is no {noun} “{name}”. Choose one of: {', '.join(table)}.")
    return table[name]
