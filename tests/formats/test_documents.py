import pytest

from tamis.formats.table import FormatError
from tests.formats.files import cells, outline, read, zipped


def docx(body, doctype=""):
    xml = f'{doctype}<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": xml})


ESSAY = docx(
    "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>One </w:t></w:r>"
    "<w:del><w:r><w:delText>gone</w:delText><w:br/></w:r></w:del>"
    "<w:r><w:t>&amp; all</w:t><w:br/><w:t>two</w:t></w:r></w:p><w:p/>"
    "<w:p><w:r><w:tab/><w:t>Three</w:t></w:r></w:p>"
)


def test_a_zip_of_essays():
    members = {
        "class/10.txt": "First\r\n\r\nSecond é\r\n".encode("utf-16"),
        "class/2 Núria.DOCX": ESSAY,
        "class/~$lock.docx": "",
        "class/.DS_Store": "",
        "__MACOSX/class/._10.txt": "",
    }
    assert cells(zipped(members), "essays.zip") == [
        {"id": "2 Núria.DOCX", "text": "One & all\ntwo\n\n\tThree"},
        {"id": "10.txt", "text": "First\n\nSecond é"},
    ]


def test_one_document():
    assert cells(ESSAY, "mine.docx")[0]["id"] == "mine.docx"


def test_essays_that_cannot_be_read_are_named():
    entities = docx("<w:p><w:t>&a;</w:t></w:p>", '<!DOCTYPE d [<!ENTITY a "aaaa">]>')
    members = {"a.pdf": "x", "b.docx": "not a zip", "c.docx": entities, "d.txt": "Fine"}
    table = read(zipped(members), "essays.zip")
    assert outline(table) == ([4], [1, 2, 3])
    assert [row.problem.split(":")[0] for row in table.rows[:3]] == ["a.pdf", "b.docx", "c.docx"]


@pytest.mark.parametrize(
    "members",
    [{"a.txt": "a" * 200_000}, {f"{n}.docx": docx(" " * 30_000) for n in range(5)}],
)
def test_an_archive_that_unpacks_past_the_limit(members):
    with pytest.raises(FormatError, match="unpacks to more") as refusal:
        read(zipped(members), "a.zip", max_bytes=100_000)
    assert refusal.value.status == 413


@pytest.mark.parametrize(
    ("content", "message"),
    [(ESSAY[:-30], "damaged"), (zipped({"a.csv": "", "b.csv": ""}), "not one table")],
)
def test_archives_that_cannot_be_read(content, message):
    with pytest.raises(FormatError, match=message):
        read(content, "a.zip")


def test_a_text_file_has_an_item_a_line():
    texts = ['"Well, no', "NA", "a\u2028b\tc", "[sic] O"]
    assert cells("\r\n \r\n".join(texts), "a.txt") == [{"text": text} for text in texts]


def test_a_sheet_saved_as_unicode_text():
    content = "Text\tWhen\r\nHello, you\tMay\r\n".encode("utf-16")
    assert cells(content, "a.txt") == [{"Text": "Hello, you", "When": "May"}]


@pytest.mark.parametrize("name", ["a.conll", "train.txt", "eng.testa"])
@pytest.mark.parametrize("layout", ["{1} {2}", "{1}\t{2}\r", "{1} -X- _ {2}", "{0}\t{1}\t{2}"])
@pytest.mark.parametrize(
    "tags",
    ["I-PER I-PER B-PER O I-LOC", "B-PER I-PER B-PER O B-LOC", "B-PER E-PER S-PER O S-LOC"],
)
def test_conll(name, layout, tags):
    tagged = zip(range(1, 6), ["Ana", "Roig", "Bo", "#", "🚀"], tags.split(), strict=True)
    sentence = "\n".join(layout.format(*each) for each in tagged)
    row = {"text": "Ana Roig Bo # 🚀", "label": [[0, 8, "PER"], [9, 11, "PER"], [14, 15, "LOC"]]}
    content = f"-DOCSTART- -X- O O\n\n# id = 1\n{sentence}\n\n\n{sentence}"
    assert cells(content, name) == [row, row]


def test_a_bad_conll_line_costs_its_sentence():
    assert outline(read("a O\n\nb O\nc\nd O\n\ne PER\n\nf O", "a.conll")) == ([1, 9], [4, 7])
