"""The serving model as a zip, with a card that says what it is and how far to trust it."""

import json
import shutil
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import IO
from zipfile import ZipFile

from sqlalchemy.orm import Session

from tamis.learning.learners.recipes import recipe_for
from tamis.learning.learners.table import LEARNERS
from tamis.projects.models import Project
from tamis.quality.summary import Quality, quality_of
from tamis.rounds.models import Round
from tamis.rounds.service import serving_model
from tamis.rounds.suggestions import kind_now

MANIFEST, VERSION = "tamis-model.json", 1


def encoder_of(round_: Round) -> str | None:
    """The pretrained network that its model rests on."""
    settings, learner = round_.settings, LEARNERS[round_.learner]
    if not learner.deep:
        return settings.encoder if round_.encoder_revision else None
    options = learner.options.checked(learner.name, settings.learner_options)
    return recipe_for(learner.name, settings.task, options).encoder


def write_package(db: Session, project: Project, target: IO[bytes]) -> None:
    serving = serving_model(db, project)
    manifest = {
        "version": VERSION,
        "learner": serving.learner,
        "task": asdict(replace(serving.settings.task, instructions="")),
        "labels": kind_now(serving, project).task.labels,
        "encoder": serving.settings.encoder,
        "encoder_revision": serving.encoder_revision,
    }
    with ExitStack() as stack:
        # All are opened first, since a newer round may remove the folder during the copy.
        paths = sorted(path for path in (serving.folder / "model").rglob("*") if path.is_file())
        files = [stack.enter_context(path.open("rb")) for path in paths]
        archive = stack.enter_context(ZipFile(target, "w"))
        archive.writestr("README.md", model_card(project, serving, quality_of(db, project)))
        archive.writestr(MANIFEST, json.dumps(manifest, ensure_ascii=False, indent=2))
        for path, file in zip(paths, files, strict=True):
            name = path.relative_to(serving.folder).as_posix()
            with archive.open(name, "w", force_zip64=True) as entry:
                shutil.copyfileobj(file, entry, 1 << 20)


def model_card(project: Project, serving: Round, quality: Quality) -> str:
    settings, learner = serving.settings, LEARNERS[serving.learner]
    task = kind_now(serving, project).task
    gives = f"Labels: {', '.join(dict.fromkeys(task.labels))}"
    if task.kind == "score":
        gives = f"Scores: {task.scale[0]} to {task.scale[1]}, for {', '.join(task.traits)}"
    options = {k: v for k, v in settings.learner_options.items() if k != "encoder"}
    lines = [
        f"# {project.name}",
        "",
        f"Trained with Tamis on {serving.created_at:%Y-%m-%d}, in round {serving.number}.",
        "",
        f"- {gives}",
        f"- Language: {task.language}",
        f"- Training: {serving.trained_on:,} trusted labels, from {serving.pool_size:,} items",
        *[f"- Imported labels, which may be wrong: {project.given:,}"] * bool(project.given),
        f"- Learner: `{learner.name}`. {learner.summary}",
        *[f"- Options: `{json.dumps(options, ensure_ascii=False)}`"] * bool(options),
        f"- Strategy that picked the items: `{settings.strategy}`",
        f"- Encoder: {encoder_of(serving) or 'none; it reads words and letters alone'}",
        f"- Seed: {serving.seed}",
        "",
        "## Quality",
        "",
        _quality(quality),
        "",
        "## Limits",
        "",
        "- Its quality on texts unlike the project’s is unknown.",
        "- It repeats the errors and biases of its labels, and may reveal words of their texts.",
        *["- Its confidence is not calibrated, and is usually too high."] * learner.deep,
        *[f"- {serving.note}"] * bool(serving.note),
        "",
        "## Use",
        "",
        "    tamis predict MODEL.zip texts.csv --out suggestions.csv",
        "",
        "The folder `model` (or each `member-N` in it) also loads in plain transformers."
        if learner.deep
        else "It needs the encoder named above, which is not in this file."
        if serving.encoder_revision
        else "It needs no other file.",
    ]
    return "\n".join(lines) + "\n"


def _quality(quality: Quality) -> str:
    if (estimate := quality.estimate) is None or quality.basis is None:
        return "Not measured: no figure from randomly drawn labels was available."
    return (
        f"{quality.metric} {estimate.value:.2f} (95% interval {estimate.low:.2f} to "
        f"{estimate.high:.2f}). Basis: {quality.basis.value}, on {quality.sampled:,} labels that "
        f"did not train the model that they judged, when the project had {quality.measured_at:,}."
    )
