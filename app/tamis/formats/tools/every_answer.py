"""Tamis's own export of every answer, which has a row for each."""

from tamis.formats.columns import ANSWER_COLUMNS, is_answer_export
from tamis.formats.table import OutsideAnswer, Table
from tamis.formats.tools.conversion import Record, Tool, convert

_OF_THE_ANSWER = frozenset(ANSWER_COLUMNS) - {"id", "text", "given"}


class EveryAnswer(Tool):
    name = "Tamis"
    merges = True

    @staticmethod
    def recognises(record: Record) -> bool:
        return is_answer_export(list(record))

    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        cells = {name: cell for name, cell in record.items() if name not in _OF_THE_ANSWER}
        if record["status"] != "current" or record["action"] == "undo":
            self.note("Answers that had been replaced, undone or set aside were left out.")
            return cells, []
        if record["purpose"] in ("practice", "gold check"):
            self.note("Answers to practice items and hidden checks were left out.")
            return cells, []
        value = record["label"] if record["action"] == "answer" else None
        return cells, [OutsideAnswer(str(record["annotator"]), value)]


def by_item(table: Table) -> Table:
    table.notes.append(
        "Each person’s latest answer to an item comes in as an ordinary read, "
        "without its purpose, reason, note or time."
    )
    table.rows = convert(EveryAnswer([], table.notes), table.rows)
    table.columns = [name for name in table.columns if name not in _OF_THE_ANSWER - {"label"}]
    return table
