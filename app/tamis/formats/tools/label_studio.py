"""Label Studio's JSON and JSON-MIN exports."""

from collections import Counter
from contextlib import suppress
from typing import Any

from tamis.formats.columns import guess_roles, suggest_text_column
from tamis.formats.table import OutsideAnswer
from tamis.formats.tools.conversion import MISSHAPEN, Record, RecordError, Tool, single, with_extras
from tamis.formats.tools.offsets import spans_in

_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


class LabelStudio(Tool):
    name = "Label Studio"

    def __init__(self, sample: list[Record], notes: list[str]) -> None:
        super().__init__(sample, notes)
        self.questions: dict[str, str] = {}
        """The controls that make up the label, each with its type."""
        tasks = []
        for record in sample:
            with suppress(*MISSHAPEN):
                task = self.task(record)
                results = [r for a in _annotations(task) for r in a["result"] if _type(r)]
                tasks.append((dict(task["data"]), results))
        results = [result for _, results in tasks for result in results]
        self._choose_questions(results)
        self.field = _text_field(tasks)

    @staticmethod
    def recognises(record: Record) -> bool:
        marks = ("annotations", "completions", "predictions")
        return isinstance(record.get("data"), dict) and (
            any(mark in record for mark in marks) or record.keys() <= {"id", "data", "meta"}
        )

    def task(self, record: Record) -> Record:
        return record

    def _choose_questions(self, results: list[Record]) -> None:
        found = Counter((str(r.get("from_name")), _type(r)) for r in results).most_common()
        for wanted in ("labels", "score", "choices"):
            if names := [name for (name, type), _ in found if type == wanted]:
                self.questions = dict.fromkeys(names[:1] if wanted == "choices" else names, wanted)
                return

    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        task = self.task(record)
        data = dict(task["data"])
        cells = {"id": data.pop("id", task.get("id")), "text": data.pop(self.field)}
        if task.get("predictions"):
            self.note("Label Studio’s predictions were left out.")
        answers = [
            OutsideAnswer(
                _annotator(annotation.get("completed_by")), self._value(annotation, cells["text"])
            )
            for annotation in _annotations(task)
        ]
        return with_extras(cells, data), answers

    def _value(self, annotation: Record, text: str) -> Any:
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            return None
        if not self.questions:
            self._choose_questions(annotation["result"])
        values = []
        for result in annotation["result"]:
            name, type = str(result.get("from_name")), _type(result)
            if type == "labels" and type in self.questions.values():
                self.questions[name] = type
            if type and self.questions.get(name) == type:
                values.append((name, result["value"]))
            else:
                left = result.get("from_name") or result.get("type")
                self.note(f"The answers to “{left}” were left out: an item takes one label.")
        if "labels" in self.questions.values():
            spans = (
                (v["start"], v["end"], n, v.get("text")) for _, v in values for n in v["labels"]
            )
            return spans_in(text, spans)
        if "score" in self.questions.values():
            scores = {name: _score(value) for name, value in values}
            return (scores or None) if len(self.questions) > 1 else single([*scores.values()])
        return single([choice for _, value in values for choice in value["choices"]])


class LabelStudioMinimal(LabelStudio):
    """One record for each annotation, with the data and the answers side by side."""

    merges = True

    @staticmethod
    def recognises(record: Record) -> bool:
        return "annotation_id" in record and "annotator" in record and "lead_time" in record

    def task(self, record: Record) -> Record:
        data = {name: value for name, value in record.items() if name not in _BOOKKEEPING}
        if record.get("annotation_id") in (None, ""):
            return {"data": data}
        # A plain choice looks like data, but comes just before the annotator.
        names = list(record)
        last = names[names.index("annotator") - 1]
        results = []
        for name, value in list(data.items()):
            if name == last and isinstance(value, str) and len(value) < 100 and name != "id":
                value = {"choices": [value]} if "text" not in guess_roles([name, "id"]) else value
            parts = value if isinstance(value, list) else [value]
            found = [{"from_name": name, "value": part} for part in parts]
            if found and all(map(_type, found)):
                results += found
                del data[name]
        annotation = {"completed_by": record["annotator"], "result": results}
        return {"data": data, "annotations": [annotation]}


def _annotations(task: Record) -> list[Record]:
    return task.get("annotations") or task.get("completions") or []


def _annotator(user: Any) -> str:
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return f"user {user}" if isinstance(user, int) else str(user or "")


def _type(result: Record) -> str | None:
    value = result.get("value")
    if not isinstance(value, dict):
        return None
    if "start" in value:
        return "labels" if "labels" in value else None
    if _score(value) is not None:
        return "score"
    return "choices" if "choices" in value else None


def _score(value: Record) -> Any:
    """Rubrics are often built from choices named 1, 2, 3."""
    match value:
        case {"rating": score} | {"number": score}:
            return score
        case {"choices": [str(choice)]} if choice.isdecimal():
            return choice
    return None


def _text_field(tasks: list[tuple[Record, list[Record]]]) -> str:
    """The export does not say which field was shown. The spans that fit it give it away."""
    rows = [data for data, _ in tasks]
    fields = list({name: None for data in rows for name, v in data.items() if isinstance(v, str)})
    shown = [r["to_name"] for _, results in tasks for r in results if r.get("to_name") in fields]
    named = guess_roles(fields).get("text") or suggest_text_column(fields, rows) or "text"

    def fitting(field: str) -> int:
        count = 0
        for data, results in tasks[:20]:
            for span in (result["value"] for result in results[:20]):
                with suppress(RecordError, *MISSHAPEN):
                    spans_in(data[field], [(span["start"], span["end"], "", span["text"])])
                    count += 1
        return count

    return max([*shown[:1], named, *fields], key=fitting)
