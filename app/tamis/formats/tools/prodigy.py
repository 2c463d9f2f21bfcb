"""Prodigy's JSONL: spans, choices, and labels that were accepted or rejected."""

from typing import Any

from tamis.formats.table import OutsideAnswer
from tamis.formats.tools.conversion import Record, Tool, single, with_extras
from tamis.formats.tools.offsets import spans_in

_ANSWER_FIELDS = {"text", "answer", "label", "spans", "tokens", "accept", "options", "config"}


class Prodigy(Tool):
    name = "Prodigy"

    def __init__(self, sample: list[Record], notes: list[str]) -> None:
        super().__init__(sample, notes)
        self.merges = any(map(_annotator, sample))

    @staticmethod
    def recognises(record: Record) -> bool:
        decided = record.get("answer") in ("accept", "reject", "ignore")
        marked = any(name in record for name in ("_task_hash", "spans", "accept"))
        return decided and marked and "text" in record

    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        rest = {k: v for k, v in record.items() if k not in _ANSWER_FIELDS and k[:1] != "_"}
        meta = rest.pop("meta") if isinstance(rest.get("meta"), dict) else {}
        cells = with_extras(with_extras({"text": record["text"]}, rest), meta)
        # These would pass for a label, but Prodigy’s score is its model’s confidence.
        if "score" in cells:
            cells["model_score"] = cells.pop("score")
        if "answer" not in record:
            return cells, []
        return cells, [OutsideAnswer(_annotator(record), self._value(record))]

    def _value(self, record: Record) -> Any:
        answer, view = record["answer"], str(record.get("_view_id"))
        if answer == "ignore":
            return None
        if "label" in record and "accept" not in record and not view.startswith(("ner", "spans")):
            if answer == "accept":
                return record["label"]
            self.note("A rejected label X comes in as the label “not X”.")
            return f"not {record['label']}"
        if answer != "accept":
            self.note("Rejected spans and choices come in as skipped.")
            return None
        if "accept" in record:
            names = {o["id"]: o.get("text") for o in record.get("options", ())}
            chosen = record["accept"]
            return single([c if isinstance(c, str) else names.get(c) or c for c in chosen])
        if view == "ner":
            self.note("Answers on one suggested span come in as skipped: others may be unmarked.")
            return None
        if "spans" not in record and "tokens" not in record:
            return "accept"
        spans = (
            (s["start"], s["end"], s["label"], _quoted(record, s))
            for s in record.get("spans") or ()
        )
        return spans_in(record["text"], spans)


def _annotator(record: Record) -> str:
    return str(record.get("_annotator_id") or record.get("_session_id") or "")


def _quoted(span_of: Record, span: Record) -> str | None:
    if "tokens" in span_of and "token_start" in span:
        tokens = span_of["tokens"][span["token_start"] : span["token_end"] + 1]
        if tokens and (tokens[0]["start"], tokens[-1]["end"]) == (span["start"], span["end"]):
            # Word pieces are not the text as it was typed.
            joined = "".join(token["text"] for token in tokens)
            if joined in "".join(span_of["text"].split()):
                return span.get("text", joined)
    return span.get("text")
