import json

import pytest

from tamis.formats.table import FormatError
from tests.formats.files import cells, outline, read, zipped

RECORDS = [{"id": "007", "text": "NA\u2028né", "n": 1}, {"id": "8", "text": "🚀\r\n", "n": None}]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt", "upload"])
@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n  \r\n",
        ",\n".join(LINES),
        "\n".join(LINES).encode("utf-16"),
        "\n".join(LINES).replace("null", "NaN"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        f"[\n{LINES[0]},\n{LINES[1]},\n]",
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"version": 1, "items": RECORDS}, indent=2),
        json.dumps({"comments": RECORDS}),
        json.dumps({key: [record[key] for record in RECORDS] for key in RECORDS[0]}),
        json.dumps({key: dict(enumerate(r[key] for r in RECORDS)) for key in RECORDS[0]}),
    ],
)
def test_layouts(content, name):
    assert cells(content, name) == RECORDS


def test_a_list_of_texts():
    assert cells('["a", "b"]', "a.json") == [{"text": "a"}, {"text": "b"}]


def test_a_zipped_table():
    assert cells(zipped({"pool.jsonl": "\n".join(LINES)}), "a.zip") == RECORDS
    assert cells(zipped({"x/pool.csv": "id,text\n1,a"}), "a.zip") == [{"id": "1", "text": "a"}]


@pytest.mark.parametrize("broken", ['{"text": "cut', "{", "[1, 2]", "12", "[" * 900 + "]" * 900])
@pytest.mark.parametrize("place", [0, 1])
def test_a_bad_line_is_reported_and_reading_goes_on(broken, place):
    lines = [*LINES, *LINES]
    lines.insert(place, broken)
    table = read("\n".join(lines), "a.jsonl")
    assert outline(table) == ([n for n in range(1, 6) if n != place + 1], [place + 1])


@pytest.mark.parametrize("wrap", ["{}", "[{}]"])
def test_unstorable_characters_and_huge_ids(wrap):
    for escape in (r"\u0000", r"\ud83d", "\0"):
        content = wrap.format(f'{{"text": "a{escape}b", "more": ["{escape}"]}}')
        assert cells(content, "a.json") == [{"text": "a\ufffdb", "more": ["\ufffd"]}]
    content = wrap.format(json.dumps({"id": 10**25 + 1, "text": "a"}))
    assert cells(content, "a.json")[0]["id"] == 10**25 + 1


def test_columns_grow():
    lines = ['{"text": "a"}'] * 500 + ['{"text": "b", "late": 1}']
    assert read("\n".join(lines), "a.jsonl").columns == ["text", "late"]


def test_a_long_array_keeps_its_lines():
    records = [{"text": "é" * (n % 900)} for n in range(2000)]
    table = read(json.dumps(records, indent=1), "a.json")
    assert [row.cells for row in table.rows] == records
    assert (table.unit, table.rows[-1].line) == ("line", 5999)
    table = read(json.dumps(records), "a.json")
    assert (table.unit, table.rows[-1].line) == ("record", 2000)


@pytest.mark.parametrize(
    ("content", "message"),
    [('[\n{"text": "a"},\n{"text" "b"}]', "Line 3 is not valid"), ('[{"text": "a"},', "cut short")],
)
def test_a_broken_array_is_refused(content, message):
    with pytest.raises(FormatError, match=message):
        read(content, "a.json")
