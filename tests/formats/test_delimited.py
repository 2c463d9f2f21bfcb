import csv
import io

import pytest

from tamis.formats.columns import guess_roles
from tamis.formats.table import FormatError
from tests.formats.files import cells, outline, read

ROWS = [
    ["id", "text", "label"],
    ["007", "NA", "ok"],
    ["8", 'Això és “una ximpleria”, diu ell; què en penseu? 5" més', "toxic"],
    ["9", "null", ""],
    ["11", "La discussió sobre l’educació pública continuarà demà a la tarda a l’ajuntament", "ok"],
    ["10", "Primera línia\r\nsegona línia, també és aquí\n\ntercera", "ok"],
]
EXPECTED = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def saved(rows=ROWS, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_delimiters_and_encodings(delimiter, encoding):
    assert cells(saved(delimiter=delimiter).encode(encoding), "A.CSV") == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        saved(lineterminator="\n"),
        saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
        saved().rstrip(),
        f"```csv\n{saved()}```\n",
        "sep=;\r\n" + saved(delimiter=";"),
        "Comments\n\n" + saved(),
        "Review of May, second part\n" + saved(),
        "Report;;\n;;\n" + saved(delimiter=";"),
        "# Exported: 2020-01-01, 10:00\n# Source: forum\n" + saved(),
        saved([*ROWS[:2], [], ["", "", ""], ["  "], *ROWS[2:], ["", "", ""]]),
        saved([[*row, ""] for row in ROWS]),
        saved([["", *row] for row in ROWS]),
        saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
        saved(quoting=csv.QUOTE_ALL).replace('"ok"', '"ok"  '),
    ],
)
def test_files_as_people_save_them(content):
    assert cells(content, "a.csv") == EXPECTED


def test_a_title_is_reported_and_lines_count_from_the_top():
    table = read('My report\n\nid,text\n1,"a\nb"\n\n2,c\n', "a.csv")
    assert outline(table) == ([4, 7], [])
    assert "My report" in table.notes[0]


@pytest.mark.parametrize("header", ["text", "Comment ", "正文", "Opinions"])
def test_a_single_column_keeps_its_commas(header):
    texts = ["Well, no", "Yes, please", "comment, please", '"Fine" she said, twice']
    table = read("\n".join([header, *texts, '"Quoted, this ""one"""']), "a.csv")
    column = guess_roles(table.columns, table.rows)["text"]
    assert [row.cells[column] for row in table.rows] == [*texts, 'Quoted, this "one"']


def test_without_a_header_the_first_row_is_kept():
    texts = ["It was late, so we left.", "We stayed, and it was fine."]
    assert cells("\n".join(texts), "a.csv") == [{"text": text} for text in texts]
    table = read("1,so it goes,ok\n2,no it does not,toxic\n", "a.csv")
    assert (table.columns, outline(table)) == (["column 1", "column 2", "column 3"], ([1, 2], []))


def test_any_column_names():
    assert cells("编号,内容\n1,你好\n", "a.csv") == [{"编号": "1", "内容": "你好"}]
    assert read(",text,text\n0,a,b\n", "a.csv").columns == ["column 1", "text", "text (2)"]


def test_ragged_rows_are_reported_and_reading_goes_on():
    table = read("id,text\n1,a\n2,b,c\n3\n4,d\n", "a.csv")
    assert outline(table) == ([2, 5], [3, 4])
    assert table.rows[1][1:] == (
        "It has 3 cell(s), not 2. Put quotes around a text that holds “,”.",
        "2,b,c",
    )


@pytest.mark.parametrize("later", ["plain", '"quoted, this"', 'he is 5"'])
@pytest.mark.parametrize("between", [0, 1, 30_000])
@pytest.mark.parametrize(
    "layout", ["{id},{text},{label}", "{text},{label}", "{id},{text}", "{label},{text}"]
)
def test_an_unclosed_quote_costs_one_row(later, between, layout):
    texts = ["first", '"never closed', *["fine"] * between, later, "last"]
    lines = [layout.format(id=n, text=text, label="ok") for n, text in enumerate(texts)]
    header = layout.format(id="id", text="text", label="label")
    table = read("\n".join([header, *lines]), "a.csv")
    assert outline(table) == ([2, *range(4, len(texts) + 2)], [3])
    assert "quote" in table.rows[1].problem


def test_line_breaks_beside_commas_are_not_taken_for_rows():
    rows = [["text", "label"], ["Hello, you\nthere", "ok"], ["Bye, now\nand then", "toxic"]]
    assert [row["text"] for row in cells(saved(rows), "a.csv")] == [rows[1][0], rows[2][0]]


def test_quotes_in_a_single_column_never_join_lines_in_silence():
    assert "Lines 2 to 4" in read('text\n"one\ntwo\nthree"\n', "a.csv").notes[0]


def test_a_file_of_broken_quotes_is_refused_without_quadratic_work():
    with pytest.raises(FormatError, match="many before it"):
        read("id,text,label\n" + 'a",b,c,"d\n' * 50_000, "a.csv")


def test_tsv_without_quoting():
    texts = ['"Yes" she said', '"never closed', "plain"]
    content = "text\tlabel\n" + "".join(f"{text}\tok\n" for text in texts)
    assert [row["text"] for row in cells(content, "a.tsv")] == texts


def test_records_across_blocks_keep_their_lines():
    rows = [["id", "text"], *([str(n), f"line\r\nbreak\u2028{n}"] for n in range(20_000))]
    table = read(saved(rows), "a.csv")
    assert [list(row.cells.values()) for row in table.rows] == rows[1:]
    assert table.rows[-1].line == 40_000


def test_unstorable_characters_keep_offsets():
    assert cells("text\na\0b\n", "a.csv") == [{"text": "a\ufffdb"}]
    lone = "text\na\ud83db\n".encode("utf-16", "surrogatepass")
    assert cells(lone, "a.csv", encoding="utf-16") == [{"text": "a\ufffdb"}]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_that_first_appear_late(encoding):
    content = "id,text\n" + "1,plain words here\n" * 20_000 + "2,Això és més fàcil, oi?\n"
    content = content.replace(", oi", " oi")
    assert cells(content.encode(encoding), "a.csv")[-1]["text"] == "Això és més fàcil oi?"


def test_the_encoding_can_be_chosen_and_a_wrong_one_is_reported():
    content = "text\nПривет\nplain\n".encode("koi8-r")
    assert cells(content, "a.csv", encoding="koi8-r")[0] == {"text": "Привет"}
    table = read(content, "a.csv", encoding="utf-8")
    assert outline(table) == ([3], [2])
    assert "not utf-8" in table.rows[0].problem


def test_the_delimiter_can_be_chosen():
    assert cells("a:b\nx:y\n", "a.csv", delimiter=":") == [{"a": "x", "b": "y"}]


def test_a_foreign_apostrophe_stays():
    content = "\ufeffid,text,annotator,label\r\n1,'=1+1,ana,ok\r\n"
    assert cells(content, "a.csv")[0]["text"] == "'=1+1"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "empty"),
        (b"\n \n", {}, "no rows"),
        (b"%PDF-1.7\n\xe2\xe3\xcf\xd3\0\0", {}, "a PDF"),
        (b"text\na", {"encoding": "klingon"}, "not an encoding"),
        (b"text\na", {"encoding": "zlib"}, "not an encoding"),
        (b"text\na", {"delimiter": "::"}, "one character"),
        (b"text\na", {"max_bytes": 3}, "limit of 3 bytes"),
        (b"text," * 3000, {}, "2,000 columns"),
    ],
)
def test_files_that_cannot_be_read(content, options, message):
    with pytest.raises(FormatError, match=message):
        read(content, "a.csv", **options)


def test_a_stray_byte_does_not_garble_a_utf8_file():
    content = ("text\n" + "És així, però què més?\n" * 30).encode() + b"caf\xe9 sol\n"
    with pytest.raises(FormatError, match="mixes UTF-8"):
        read(content, "a.csv")
    assert outline(read(content, "a.csv", encoding="utf-8"))[1] == [32]
