"""Form fields for the options of a learner or strategy, generated from their model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tamis.learning.learners.patterns import patterns_for, verbalizers_for
from tamis.learning.options import Options
from tamis.learning.task import Task
from tamis.web.forms import lines


@dataclass(frozen=True)
class OptionField:
    name: str
    label: str
    hint: str
    type: str
    """As in JSON Schema."""
    value: Any
    choices: list[str]


def _built_in(task: Task) -> dict[str, Any]:
    """What an empty option stands for, where that is worth editing."""
    return {"patterns": list(patterns_for(task)), "verbalizers": verbalizers_for(task, {})}


def fields_of(
    options: type[Options], prefix: str, chosen: Mapping[str, Any], task: Task
) -> list[OptionField]:
    schema, values = options.model_json_schema(), options().model_dump() | dict(chosen)
    if "patterns" in values:
        values["patterns"] = values["patterns"] or _built_in(task)["patterns"]
        names = dict(task.former_labels)
        own = {names.get(label, label): word for label, word in values["verbalizers"].items()}
        usual = _built_in(task)["verbalizers"]
        values["verbalizers"] = {label: own.get(label, word) for label, word in usual.items()}
    fields = []
    for name, about in schema["properties"].items():
        if name == "aggregation" and task.kind != "spans":
            continue
        shape = about.get("anyOf", [about])[0]
        label, hint = name.replace("_", " ").capitalize(), about.get("description", "")
        fields.append(
            OptionField(
                f"{prefix}.{name}", label, hint, shape["type"], values[name], shape.get("enum", [])
            )
        )
    return fields


def read_fields(
    options: type[Options], owner: str, prefix: str, form: Mapping[str, Any], task: Task
) -> dict[str, Any] | None:
    """Only what differs from the defaults. None if the form did not show these options."""
    typed = {
        key.removeprefix(f"{prefix}."): str(value).strip()
        for key, value in form.items()
        if key.startswith(f"{prefix}.")
    }
    if not typed:
        return None
    values: dict[str, Any] = {n: text for n, text in typed.items() if text and "." not in n}
    if "patterns" in options.model_fields:
        usual = _built_in(task)
        patterns = lines(typed.get("patterns", ""))
        values["patterns"] = [] if patterns == usual["patterns"] else patterns
        values["verbalizers"] = {
            label: word
            for number, label in enumerate(task.labels)
            if (word := typed.get(f"verbalizers.{number}")) and word != usual["verbalizers"][label]
        }
    defaults = options().model_dump()
    return {n: value for n, value in options.checked(owner, values).items() if value != defaults[n]}
