"""A labelled file, checked and split into a pool and test rows."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from tamis.errors import TamisError
from tamis.formats.columns import CONTEXT_ROLES, guess_roles
from tamis.formats.label_cells import count_labels, decoded, is_blank, without_point
from tamis.formats.read import open_table
from tamis.formats.table import BadRow, ReadOptions, Row
from tamis.kinds import Value, kind_of
from tamis.kinds.presets import Preset
from tamis.learning.evaluation.cross_validation import copy_numbers
from tamis.learning.task import Array, Passage, Task
from tamis.names import name_key, quoted
from tamis.simulation.plan import Plan

_MOST_LABELS = 200
_FEWEST_ROWS = 10
_HELD_OUT = 0.2
_MOST_HELD_OUT = 5000
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


class Item(NamedTuple):
    id: int
    """The row's number in the file, from 1."""
    text: str
    context: dict[str, Any]
    label: Value
    given: Value

    @property
    def passage(self) -> Passage:
        return Passage(self.text, self.context)

    @property
    def words(self) -> int:
        """Split at spaces. Scripts that have none count each character."""
        return max(len(_WORD.findall(self.text)), 1)


class Dataset(BaseModel):
    task: Task
    pool: list[Item]
    test: list[Item]
    notes: list[str]


def read_dataset(path: Path, name: str, plan: Plan, preset: Preset) -> Dataset:
    rows, columns, unit, notes = _read_rows(path, name, plan.language)
    roles = _roles(columns, rows, preset)
    usable = {
        number: row
        for number, row in enumerate(rows, 1)
        if not is_blank(row.cells.get(roles["text"]))
        and not is_blank(row.cells.get(roles["label"]))
    }
    cells = [row.cells.get(roles.get(r, "")) for r in ("label", "given") for row in usable.values()]
    task = _task(preset, plan, [cell for cell in cells if not is_blank(cell)])
    kind = kind_of(task)
    items = []
    for number, row in usable.items():
        text, given = str(row.cells[roles["text"]]), row.cells.get(roles.get("given", ""))
        try:
            label = kind.parse(without_point(row.cells[roles["label"]]), text)
            given = None if is_blank(given) else kind.parse(without_point(given), text)
        except TamisError as error:
            raise TamisError(f"{unit.capitalize()} {row.line}: {error}") from None
        context = {
            role: row.cells.get(roles[role]) or "" for role in CONTEXT_ROLES if role in roles
        }
        if kind.trains(label):
            items.append(Item(number, text, context, label, given))
    if left_out := len(rows) - len(items):
        notes.append(f"Left out {left_out:,} rows that have no text or no label.")
    _check_size(items, "The file has")
    task = _checked(task, plan, items)
    column = next((column for column in columns if name_key(column) == "split"), None)
    if column is None:
        held = _hold_out(items)
        notes.append(f"The file has no “split” column, so {held.sum():,} random rows are the test.")
    else:
        held = _marked_test([usable[item.id].cells.get(column) for item in items])
    copies = copy_numbers([item.text for item in items])
    leaks = ~held & np.isin(copies, copies[held])
    if leaks.any():
        notes.append(f"Left out {leaks.sum():,} pool rows whose text is also in a test row.")
    pool = _sample(items, ~held & ~leaks, plan.pool_size)
    _check_size(pool, "Beside the test rows, the pool has")
    if preset.name == "moderation" and all(item.given is None for item in pool):
        raise TamisError("The “given” column is empty. Fill it with the labels to be checked.")
    return Dataset(task=task, pool=pool, test=_sample(items, held, plan.test_size), notes=notes)


def _read_rows(path: Path, name: str, language: str) -> tuple[list[Row], list[str], str, list[str]]:
    rows = []
    with open_table(path, name, ReadOptions(language=language)) as table:
        for row in table.rows:
            if isinstance(row, BadRow):
                raise TamisError(f"{table.unit.capitalize()} {row.line}: {row.problem}")
            rows.append(row)
        return rows, table.columns, table.unit, list(table.notes)


def _roles(columns: list[str], rows: list[Row], preset: Preset) -> dict[str, str]:
    roles = guess_roles(columns, rows[:200], preset.kind)
    needed = {"text": "the texts", "label": "the right answers"}
    if preset.name == "moderation":
        needed["given"] = "the labels to be checked (the preset “classification” needs none)"
    else:
        roles.pop("given", None)
    for role, content in needed.items():
        if role not in roles:
            raise TamisError(
                f"The file needs a column named “{role}” for {content}. "
                f"Its columns are: {', '.join(columns)}."
            )
    return roles


def _task(preset: Preset, plan: Plan, cells: list[Any]) -> Task:
    """Takes labels and traits from the cells. One of the wrong shape is refused when parsed."""
    task = Task(preset.kind, preset.name, language=plan.language, instructions=plan.instructions)
    if preset.kind == "score":
        first = next((cell for cell in map(decoded, cells) if isinstance(cell, dict)), None)
        return replace(task, traits=tuple(first or task.traits), scale=plan.scale or (-999, 999))
    names = tuple(sorted(count_labels(cells, spans=preset.kind == "spans"), key=name_key))
    if len(names) > _MOST_LABELS:
        raise TamisError(
            f"The file has {len(names):,} different labels, and the limit is {_MOST_LABELS}. "
            "Check that the “label” column is the right one, and that the preset fits it."
        )
    ours = set(map(name_key, names)) == set(preset.labels)
    return replace(task, labels=preset.labels if ours else names)


def _checked(task: Task, plan: Plan, items: list[Item]) -> Task:
    if task.kind == "spans":
        if not task.labels:
            raise TamisError("The file holds no spans. Write them as [start, end, type].")
        return task
    values = kind_of(task).to_array([item.label for item in items])
    if not np.ptp(values):
        raise TamisError("Every row has the same label, so there is nothing to learn.")
    if task.kind == "class":
        return task
    low, high = plan.scale or (int(values.min()), int(values.max()))
    if high - low > _MOST_LABELS:
        raise TamisError(f"Scores run from {low} to {high}; the limit is {_MOST_LABELS} steps.")
    return replace(task, scale=(low, high))


def _check_size(items: list[Item], subject: str) -> None:
    if len(items) < _FEWEST_ROWS:
        raise TamisError(
            f"{subject} {len(items)} labelled rows. A simulation needs at least {_FEWEST_ROWS}."
        )


def _marked_test(cells: list[Any]) -> Array:
    parts = [name_key(str(cell or "")) for cell in cells]
    if "test" not in parts:
        found = ", ".join(map(quoted, sorted(set(parts))[:6]))
        raise TamisError(
            f"No labelled row has “test” in the “split” column, which holds {found}. "
            "Mark the test rows, or remove the column to have them drawn at random."
        )
    return np.array([part == "test" for part in parts])


def _hold_out(items: list[Item]) -> Array:
    """Whole articles where there are enough of them, since their sentences are alike."""
    groups = copy_numbers([str(item.context.get("article") or item.text) for item in items])
    if np.bincount(groups).max() > len(items) * _HELD_OUT / 2:
        groups = copy_numbers([item.text for item in items])
    turns = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    wanted = min(round(len(items) * _HELD_OUT), _MOST_HELD_OUT)
    return turns <= np.sort(turns)[wanted - 1]


def _sample(items: list[Item], chosen: Array, size: int | None) -> list[Item]:
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(chosen))[:size]
    return [items[position] for position in np.sort(drawn)]
