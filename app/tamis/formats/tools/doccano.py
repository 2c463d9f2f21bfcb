"""doccano's JSONL exports, old and new. Its offsets count UTF-16 units."""

from typing import Any

from tamis.formats.table import OutsideAnswer
from tamis.formats.tools.conversion import Record, Tool, single, with_extras
from tamis.formats.tools.offsets import spans_in

ANNOTATOR = "\0annotator"
"""Where the zip reader puts the user whose file a record is from. No real key holds a NUL."""

_LABEL_FIELDS = ("entities", "label", "labels", "cats")


class Doccano(Tool):
    name = "doccano"

    def __init__(self, sample: list[Record], notes: list[str]) -> None:
        super().__init__(sample, notes)
        self.merges = any(record.get(ANNOTATOR) for record in sample)

    @staticmethod
    def recognises(record: Record) -> bool:
        if "annotation_approver" in record:
            return True
        if "id" not in record:
            return False
        labelled = any(isinstance(record.get(field), list) for field in _LABEL_FIELDS)
        marked = isinstance(record.get("Comments"), list)
        entities = record.get("entities")
        related = "relations" in record and "start_offset" in str(entities)
        return labelled and (marked or related or isinstance(record.get("data"), str))

    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        rest = dict(record)
        text = rest.pop("text" if "text" in rest or "data" not in rest else "data")
        cells = {"id": rest.pop("id", None), "text": text}
        annotator = rest.pop(ANNOTATOR, "")
        by_user: dict[str, list[Any]] = {}
        if "annotations" in rest:
            for annotation in rest.pop("annotations"):
                self.note("This export has doccano’s numbers for its labels, not their names.")
                by_user.setdefault(f"user {annotation['user']}", []).append(annotation)
        elif field := next((field for field in _LABEL_FIELDS if field in rest), None):
            if labels := rest.pop(field):
                by_user[annotator] = labels if isinstance(labels, list) else [labels]
            else:
                self.note(
                    "doccano does not tell an unread text from one with nothing to mark, "
                    "so texts with no label come in as unanswered."
                )
        if rest.pop("relations", None):
            self.note("doccano’s relations were left out.")
        meta = rest.pop("meta") if isinstance(rest.get("meta"), dict) else {}
        kept = {name: value for name, value in rest.items() if value not in (None, [])}
        answers = [OutsideAnswer(user, _value(text, labels)) for user, labels in by_user.items()]
        return with_extras(with_extras(cells, meta), kept), answers


def _value(text: str, labels: list[Any]) -> Any:
    spans, classes = [], []
    for label in labels:
        match label:
            case [start, end, name] | {"start_offset": start, "end_offset": end, "label": name}:
                spans.append((start, end, name, None))
            case {"label": name} | name:
                classes.append(str(name))
    return spans_in(text, spans, utf16=True) if spans else single(classes)
