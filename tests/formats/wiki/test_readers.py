import bz2
import gzip
import tracemalloc
from itertools import islice
from xml.sax.saxutils import escape

import pytest

from tamis.formats.read import open_table
from tamis.formats.table import FormatError, ReadOptions
from tamis.formats.wiki.readers import MAX_NEIGHBOURS, read_dump

SITE = """<siteinfo><base>https://ca.wikipedia.org/wiki/Portada</base><namespaces>
<namespace key="1">Talk</namespace><namespace key="6">Mynd</namespace></namespaces></siteinfo>"""
ARTICLE = """The Ebro is long.<ref>Roe</ref> It is wide.{{cn}} It is deep.

== The ''[[course]]'' ==
It flows to the Mediterranean — past Móra d’Ebre.
"""


def revision(text, number=7, time="2020-01-01T00:00:00Z"):
    return (
        f"<revision><id>{number}</id><timestamp>{time}</timestamp>"
        f"<contributor><id>99</id></contributor><text>{escape(text)}</text></revision>"
    )


def page(title, text, head="<ns>0</ns>"):
    return f"<page><title>{title}</title>{head}<id>1</id>{revision(text)}</page>\n"


def dump(*pages, root="<mediawiki>"):
    return f"{root}{''.join(pages)}</mediawiki>".encode()


@pytest.fixture
def read(tmp_path):
    def read(data, name="dump.xml", **options):
        (tmp_path / "upload").write_bytes(data)
        with open_table(tmp_path / "upload", name, ReadOptions(**options)) as table:
            rows = [row.cells for row in table.rows]
            assert all(list(row) == table.columns for row in rows)
            read.notes = table.notes
        return rows

    return read


def in_two_streams(data):
    return bz2.compress(data[:100]) + bz2.compress(data[100:])


@pytest.mark.parametrize("pack", [bytes, bz2.compress, gzip.compress, in_two_streams])
def test_a_dump_gives_sentences_with_their_context(read, pack):
    rows = read(pack(dump(SITE, page("Ebro", ARTICLE))))
    assert rows[1] == {
        "id": rows[1]["id"],
        "text": "It is wide.",
        "article": "Ebro",
        "revision": "7",
        "section": "",
        "previous": "The Ebro is long.",
        "next": "It is deep.",
        "footnote": "tagged",
        "before": [["The Ebro is long.", "cited"]],
        "after": [["It is deep.", "none"]],
        "site": "https://ca.wikipedia.org/w/index.php",
    }
    assert [rows[3][name] for name in ("section", "previous", "next")] == ["The course", "", ""]


def test_only_the_latest_revision_of_articles_is_read(read):
    history = revision("It is new.", 9, "2021-01-01T00:00:00Z") + revision("It is old.", 10)
    rows = read(
        dump(
            SITE,
            page("Talk:A", "It is talk.", "<ns>1</ns>"),
            page("Talk:B", "It is talk.", ""),
            page("C", "It has moved.", '<ns>0</ns><redirect title="A"/>'),
            f"<page><title>A: B</title>{history}</page>",
            page("D", "[[Mynd:A|It is a caption.]] It has <math>x</math> fish."),
        )
    )
    assert [(row["text"], row["revision"]) for row in rows] == [("It is new.", "9")]
    assert [note.rpartition(": ")[2] for note in read.notes] == ["1.", "3."]


def test_the_dump_names_the_language_or_else_the_options_do(read):
    basque = page("A", "Gero II. Mundu Gerra hasi zen.{{erref behar}}")
    for rows in (
        read(dump(basque, root='<mediawiki xml:lang="eu">')),
        read(dump(basque), language="eu"),
    ):
        assert [(row["footnote"], row["site"]) for row in rows] == [("tagged", "")]


def test_ids_follow_the_article_and_the_text(read):
    first = read(dump(page("Ebro", ARTICLE + ARTICLE), page("Ter", ARTICLE)))
    edited = read(("It is new. " + ARTICLE.replace("{{cn}}", "<ref>A</ref>")).encode(), "Ebro.wiki")
    assert len({row["id"] for row in first}) == len(first) == 8
    assert [row["id"] for row in edited[1:]] == [row["id"] for row in first[:4]]


def test_context_is_bounded(read):
    rows = read(" ".join(f"It has {n} fish." for n in range(40)).encode(), "A.wiki")
    assert len(rows[20]["before"]) == len(rows[20]["after"]) == MAX_NEIGHBOURS
    assert rows[20]["before"][-1][0] == "It has 19 fish."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_wikitext_reads_however_it_was_saved(read, encoding):
    rows = read(ARTICLE.replace("\n", "\r\n").encode(encoding), "St._Ebro.wiki")
    assert rows == read(ARTICLE.encode(), "St. Ebro.wikitext")
    assert (rows[3]["article"], rows[3]["text"][-12:]) == ("St. Ebro", "Móra d’Ebre.")


WHOLE = dump(page("Ebro", ARTICLE), page("Ter", ARTICLE))
ENTITIES = b'<!DOCTYPE mediawiki [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + WHOLE
BAD_DUMPS = {
    "truncated: it ends at or after the page “Ter”": WHOLE[:-40],
    "truncated": bz2.compress(WHOLE)[:-20],
    "is truncated": gzip.compress(WHOLE)[:-4],
    "damaged": bz2.compress(WHOLE)[:30] + bytes(300),
    "is damaged": gzip.compress(WHOLE)[:-8] + bytes(8),
    "mismatched tag: line 5": WHOLE.replace(b"</text>", b"</txt>"),
    "not a MediaWiki XML dump": b"text,label\n",
    "is not a MediaWiki": b"<!DOCTYPE html><html></html>",
    "does not start with": b'<?xml version="1.0" encoding="nope"?><rss/>',
    "DOCTYPE": ENTITIES,
    "nests": b"<mediawiki>" + b"<a>" * 50,
    "1 have no text": dump(page("Stub", "")),
}


@pytest.mark.parametrize("cause", BAD_DUMPS)
def test_a_bad_dump_names_its_fault(read, cause):
    with pytest.raises(FormatError, match=cause):
        read(BAD_DUMPS[cause])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"#REDIRECT [[Ebro]]", "redirect"), (WHOLE, "XML dump"), (b"It is \xff.", "not utf-8")],
)
def test_bad_wikitext_names_its_fault(read, data, cause):
    with pytest.raises(FormatError, match=cause):
        read(data, "A.wiki", encoding="utf-8")


def test_expansion_is_refused(read):
    with pytest.raises(FormatError, match="unpacks to more than"):
        read(gzip.compress(dump(page("A", ARTICLE) * 100)), max_bytes=5000)
    with pytest.raises(FormatError, match="a page or tag of over"):
        read(gzip.compress(b"<mediawiki><page><text>" + b"a" * 20_000_000, 1))


@pytest.mark.parametrize("pack", [bz2.compress, gzip.compress])
def test_a_file_that_expands_past_the_limit_is_refused_long_before_it(tmp_path, pack):
    path = tmp_path / "upload"
    ten_pages = pack(page("A", f"It is old.<!--{'x' * 20_000}-->").encode() * 10)
    path.write_bytes(pack(b"<mediawiki>") + ten_pages * 100 + pack(b"</mediawiki>"))
    with (
        read_dump(path, "dump.xml", ReadOptions(max_bytes=19_000_000)) as table,
        pytest.raises(FormatError, match="unpacks to more than"),
    ):
        list(islice(table.rows, 200))
    with read_dump(path, "dump.xml", ReadOptions(max_bytes=21_000_000)) as table:
        assert sum(1 for _ in table.rows) == 1000


def test_a_dump_is_streamed(tmp_path):
    path = tmp_path / "upload"
    path.write_bytes(dump(page("A", f"It is old.<!--{'x' * 20_000}-->") * 1000))
    tracemalloc.start()
    try:
        with read_dump(path, "dump.xml", ReadOptions()) as table:
            next(table.rows)
            assert 0 < table.share_read() < 0.05
            assert sum(1 for _ in table.rows) == 999
            assert table.share_read() == 1
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
