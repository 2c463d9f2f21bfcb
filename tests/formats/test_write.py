import csv
import io
import json
import subprocess
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tamis.formats.table import FormatError
from tests.formats.files import EXPORTED, cells, read, write

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)

AWKWARD = [*"=+-@'\",;|\t\r\n #&<\x01\x85\u2028\ufeff🚀é", "_x000D_", "_x005F", "NA", "007", "text"]
characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.lists(st.sampled_from(AWKWARD) | characters, max_size=8).map("".join)
span_lists = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), texts).map(list), max_size=2)
traits = st.fixed_dictionaries({"ideas": st.integers(-3, 9), "style": st.integers(0, 9)})
values = [texts, st.integers(), span_lists, traits, st.integers(0, 6) | st.just("blank")]
values.append(st.one_of(*values, st.booleans(), st.dictionaries(texts, texts, max_size=2)))


@st.composite
def exports(draw):
    columns = draw(st.sampled_from([EXPORTED, ["id", "text", "annotator", "label"]]))
    columns = [*columns, "=more"]
    rest = [st.none() | draw(st.sampled_from(values)) for _ in columns[2:]]
    row = st.tuples(texts, texts.map(lambda text: text + "."), *rest)
    return columns, draw(st.lists(row, min_size=1, max_size=7))


def as_text(cell):
    if cell is None or isinstance(cell, str):
        return cell or ""
    return json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet"])
@seeded
@given(exports())
def test_what_is_written_reads_back(format, export):
    columns, rows = export
    content, notes = write(format, columns, rows)
    held = as_text if format in ("csv", "xlsx") else lambda cell: cell
    expected = [dict(zip(columns, map(held, row), strict=True)) for row in rows]
    assert cells(content, f"export.{format}") == expected
    assert notes == []


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_an_empty_export_keeps_its_columns(format):
    table = read(write(format, EXPORTED, [])[0], f"export.{format}")
    assert (table.columns, table.rows) == (EXPORTED, [])


FORMULAS = ["=1+1", "+34 600", "-1", "@ana hello", "\t=1", "'=1"]


def test_no_csv_text_is_a_formula_even_after_a_spreadsheet_saves_it():
    rows = [(str(n), text, -1, None, "-0.5", None) for n, text in enumerate([*FORMULAS, "'tis"])]
    parsed = list(csv.reader(io.StringIO(write("csv", EXPORTED, rows)[0].decode("utf-8-sig"))))
    assert [row[1] for row in parsed[1:]] == [*("'" + text for text in FORMULAS), "'tis"]
    assert (parsed[0], parsed[1][2:5]) == (EXPORTED, ["-1", "", "-0.5"])
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows(parsed)
    assert [row["text"] for row in cells(saved.getvalue(), "a.csv")] == [*FORMULAS, "'tis"]


def test_no_xlsx_text_is_a_formula():
    content, _ = write("xlsx", ["text"], [(text,) for text in FORMULAS])
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert sheet.count(b't="inlineStr"') == sheet.count(b"<c ") == len(FORMULAS) + 1


def test_jsonl_shows_every_shape_early(monkeypatch):
    monkeypatch.setattr("tamis.formats.writers.jsonl._EARLY_BYTES", 100)
    labels = [None] * 20 + [3, 4, None, "blank", 5, "off topic"]
    content, notes = write("jsonl", ["id", "label"], list(enumerate(labels)))
    ids = [json.loads(line)["id"] for line in content.splitlines()]
    assert ids[:6] == [0, 1, 2, 20, 23, 3]
    assert sorted(ids) == list(range(len(labels)))
    assert notes[0].startswith("2 row(s) come earlier")


def test_conll_splits_tokens_at_span_edges_and_reports_losses():
    rows = [
        ("1", "我在北京", [[2, 4, "LOC"]]),
        ("2", "AB12 CD ", [[0, 2, "X"], [2, 8, "X"]]),
        ("3", "No names", [[2, 3, "X"]]),
        ("4", "Unread", None),
    ]
    content, notes = write("conll", ["id", "text", "label"], rows)
    assert content.decode() == (
        "我在\tO\n北京\tB-LOC\n\nAB\tB-X\n12\tB-X\nCD\tI-X\n\nNo\tO\nnames\tO\n\n"
    )
    assert notes[0].endswith("columns: id.")
    assert notes[1:] == [
        "Left out 1 item(s) with no label or no words.",
        "Left out 1 span(s) that cover only spaces.",
    ]


@seeded
@given(st.lists(st.tuples(texts, st.sampled_from([None, "PER", "work of art"])), max_size=6))
def test_conll_reads_back_with_the_same_spans(pieces):
    text, spans = "#", []
    for piece, name in pieces:
        if name and piece.strip():
            spans.append([len(text), len(text) + len(piece), name])
        text += piece

    def bare(text, spans):
        return [("".join(text[s:e].split()), name) for s, e, name in [(0, None, ""), *spans]]

    [row] = cells(write("conll", ["text", "label"], [(text, spans)])[0], "a.conll")
    assert bare(row["text"], row["label"]) == bare(text, spans)


def test_refusals():
    with pytest.raises(FormatError, match="not an export format"):
        write("pdf", ["text"], [])
    with pytest.raises(FormatError, match="spans only"):
        write("conll", ["text", "label"], [("a", "ok")])


def test_importing_is_light():
    code = (
        "import sys, tamis.formats.read, tamis.formats.write, tamis.formats.columns;"
        "sys.exit(bool({'pyarrow', 'chardet', 'python_calamine'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
