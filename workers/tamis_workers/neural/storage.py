"""A deep model on disk: `tamis.json`, and each network as transformers saves it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from tamis.errors import TamisError
from tamis.learning.learners.recipes import Recipe
from tamis.learning.task import Task
from tamis_workers.neural.member import Member, open_member
from tamis_workers.neural.objectives import Objective, Scores, objective_for

_VERSION = 1
_MANIFEST = "tamis.json"


def _folders(folder: Path, count: int) -> list[Path]:
    return [folder] if count == 1 else [folder / f"member-{n}" for n in range(1, count + 1)]


def save(folder: Path, members: Sequence[Member], objective: Objective, notes: list[str]) -> None:
    for member, own in zip(members, _folders(folder, len(members)), strict=True):
        member.network.model.save_pretrained(own)
        member.tokens.tokenizer.model_max_length = member.tokens.window
        member.tokens.tokenizer.save_pretrained(own)
    manifest = {
        "version": _VERSION,
        "labels": objective.task.labels,
        "traits": objective.task.traits,
        "recipe": asdict(objective.recipe),
        "deviation": objective.deviation.tolist() if isinstance(objective, Scores) else None,
        "members": [
            {"form": m.form, "weight": m.weight, "losses": m.losses, "quality": m.quality}
            for m in members
        ],
        "notes": notes,
    }
    text = json.dumps(manifest, ensure_ascii=False, indent=2)
    (folder / _MANIFEST).write_text(text, encoding="utf-8")


def load(folder: Path, task: Task) -> tuple[list[Member], Objective, list[str]]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise TamisError(f"The stored model cannot be read ({error}). Run a new round.") from error
    if manifest["version"] > _VERSION:
        raise TamisError("This model was stored by a newer Tamis. Upgrade, or run a new round.")
    objective = objective_for(task, Recipe(**manifest["recipe"]))
    renamed = dict(task.former_labels)
    labels = [name if name in task.labels else renamed.get(name) for name in manifest["labels"]]
    if tuple(labels) != task.labels or tuple(manifest["traits"]) != task.traits:
        raise TamisError("The labels have changed since this model was trained. Run a new round.")
    if isinstance(objective, Scores):
        objective.deviation = np.array(manifest["deviation"])
    members: list[Member] = []
    stored = manifest["members"]
    for row, own in zip(stored, _folders(folder, len(stored)), strict=True):
        tokenizer = members[0].tokens.tokenizer if members else None
        member = open_member(
            str(own), row["form"], objective.recipe.max_length, tokenizer=tokenizer
        )
        member.weight, member.losses, member.quality = row["weight"], row["losses"], row["quality"]
        members.append(member)
    return members, objective, manifest["notes"]
