import io
from datetime import date

import pytest
import xlsxwriter

from tamis.formats.table import FormatError
from tests.formats.files import cells, read, write


def workbook(top=0, left=0, extra=(), **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, top):
                sheet.write_row(number, left, row)
            for cell in extra:
                sheet.write(*cell)
    return file.getvalue()


def test_cells_read_as_they_are_shown():
    rows = [
        ["id", "Text ", "score", "more"],
        ["007", "NA", 3, True],
        [8, "a\nb", 2.5, date(2020, 1, 2)],
    ]
    assert cells(workbook(Data=rows), "upload") == [
        {"id": "007", "Text": "NA", "score": "3", "more": "TRUE"},
        {"id": "8", "Text": "a\nb", "score": "2.5", "more": "2020-01-02"},
    ]


def test_the_table_is_found_among_sheets_and_below_a_title():
    rows = [["Comments"], [], ["id", "text"], [1, "a"], [], [2, "b"]]
    table = read(workbook(2, 1, Empty=[], About=[["Read me first."]], Data=rows), "a.xlsx")
    assert [(row.line, row.cells["text"]) for row in table.rows] == [(6, "a"), (8, "b")]
    assert table.notes[-1] == "Read the sheet “Data”, and left out “About”."


def test_a_far_stray_cell_is_refused_before_the_sheet_is_built():
    with pytest.raises(FormatError, match="too many cells"):
        read(workbook(extra=[(1_000_000, 16_000, "x")], Data=[["text"], ["a"]]), "a.xlsx")


def test_a_repeated_string_counts_each_time():
    content = workbook(Data=[["text"], *[["a" * 30_000]] * 100])
    with pytest.raises(FormatError, match="unpacks to more"):
        read(content, "a.xlsx", max_bytes=1_000_000)


def test_too_long_a_cell_is_refused_by_name():
    write("xlsx", ["id", "text"], [("e1", "a" * 32_767)])
    with pytest.raises(FormatError, match="text of “e1” is longer"):
        write("xlsx", ["id", "text"], [("e1", "🚀" * 16_384)])


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr("tamis.formats.writers.xlsx.MAX_ROWS", 4)
    write("xlsx", ["id"], [("a",)] * 4)
    with pytest.raises(FormatError, match="at most 4 rows"):
        write("xlsx", ["id"], [("a",)] * 5)
