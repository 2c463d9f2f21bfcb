import random

import pytest

from tamis.formats.wiki.languages import language_of
from tamis.formats.wiki.marks import ANY_MARK
from tamis.formats.wiki.prose import paragraphs

KEPT = "The river flows east."


def sentences(wikitext, language="en"):
    return [s for p in paragraphs(wikitext, language_of(language)) for s in p.sentences]


def texts(wikitext, language="en"):
    return [sentence.text for sentence in sentences(wikitext, language)]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("The '''[[Ebro (river)|Ebro]]''' has ''[[fish]]es''.", "The Ebro has fishes."),
        ("It is in ''Time'''s list.", "It is in Time's list."),
        ("It is&nbsp;5&ndash;6 <small>m</small><br/>deep.", "It is 5–6 m deep."),
        ("Its CO<sub>2</sub> covers 3 km<sup>2</sup>.", "Its CO₂ covers 3 km²."),
        ("It is [http://a.example/?b=c on record] now.", "It is on record now."),
        ("It was <!-- not\n\n so --> built\n<!-- x -->\nlate.", "It was built late."),
        ("It runs {{convert|1200|km|mi|abbr=on}} east.", "It runs 1,200 km east."),
        (
            "It is {{convert|5|to|7|mi}} or {{cvt|6|ft|1|in|m}}.",
            "It is 5 to 7 miles or 6 feet 1 inch.",
        ),
        ("A {{convert|5|mi|adj=on}} road at {{convert|-4|C|F}}.", "A 5-mile road at −4 °C."),
        ("It has {{convert|2.50|e6acre}} now.", "It has 2.50 million acres now."),
        ("It means {{lang|fr|''[[eau|l'eau]]''}} here.", "It means l'eau here."),
        ("Ebro ({{lang-ca|Ebre}}) is long.", "Ebro (Catalan: Ebre) is long."),
        ("Ebro ({{IPAc-en|iː}}; {{respell|EE}}) is long.", "Ebro is long."),
        (
            "Ana ({{IPA-es|a}}; born {{birth date|1950|3|2}}) sings.",
            "Ana (born March 2, 1950) sings.",
        ),
        ("'''Ana''' {{IPAc-en|a}} is a name.", "Ana is a name."),
        ("{{As of|2015|6|30}}, it had {{formatnum:30000}}.", "As of 30 June 2015, it had 30,000."),
        ("It is {{nowrap|[[a|1 = 1]]}} for {{nowrap|1=E = m}}.", "It is 1 = 1 for E = m."),
        ("It has {{frac|1|1|2}} parts of {{chem|H|3|O|+}}.", "It has 1 1/2 parts of H₃O⁺."),
        ("It is {{val|6.2|e=18|u=C}} in {{circa|1900}}.", "It is 6.2×10¹⁸ C in c. 1900."),
        ("A {{nihongo|hall|道場|dōjō}} is near.", "A hall (道場, dōjō) is near."),
        ('It is "old <ref>a</ref>" now.', 'It is "old" now.'),
        ("It is <nowiki>*</nowiki> or 5 < 6.[3]", "It is * or 5 < 6."),
        ("Some{{who|date=May}} say so.{{Odd tag|date=May 2020}}", "Some say so."),
    ],
)
def test_inline_markup_is_rendered(wikitext, expected):
    assert texts(wikitext) == [expected]


@pytest.mark.parametrize(
    "wikitext",
    [
        "{{Infobox river\n| name = It is a name.\n| a = {{b|[[c|d]]}}\n}}",
        "{{Taxobox\n| name = It is a name.\n| a = b\n}}",
        "{| class=x\n|\nIt is a cell.\n{|\n|a\n|}\nIt is a cell too.\n|}",
        "<table><tr><td>\nIt is a cell.\n</td></tr></table>",
        "[[File:A.jpg|thumb|It is a [[b|caption]] of [http://a.example this]]]",
        "[[Bild:A.jpg|mini|It is a caption.]]",
        "<gallery>\nA.jpg|It is a caption.\n</gallery>",
        "* It is a book. Paris, 1990.\n# It is a step.\n: It is indented.\n It is code.",
        "<blockquote>\nIt is a quotation.\n</blockquote>{{quote|It is one too.}}",
        "[[Category:Rivers]]\n[[ca:Ebre]]\n__NOTOC__",
        "== See also ==\nIt is another.\n=== More ===\nIt is one more.\n== Course ==",
        "== Notes and references ==\nIt is a source.\n== Course ==",
        "{|\n|\nIt is never closed.\n== Course ==",
        "It has {{mystery|5}} fish.",
        "{{mystery}} is a fish.",
        "It has five fish.{{mystery}}",
        "It equals <math>x^2</math> here.",
        "It is {{convert|5|furlongs}} long.",
        "The sound {{IPA|a}} is open.",
        "The sign [[File:A.svg|15px]] is old.",
        "{{harvtxt|Roe|1990}} says it is.",
        "It has [[broken links here.\n\n",
        "It has {{broken templates here.\n\n",
        "It is old[1] and wide.",
        "It is old.<ref>Roe. It is a book.\n",
        "It has these parts:\n\nwhere x is small.",
    ],
)
def test_what_is_not_whole_prose_is_left_out(wikitext):
    assert texts(f"{wikitext}\n{KEPT}") == [KEPT]


@pytest.mark.parametrize(
    ("language", "heading", "picture"),
    [
        ("ca", "Enllaços externs", "Fitxer"),
        ("ca", "Vegeu també", "Imatge"),
        ("eu", "Kanpo estekak", "Fitxategi"),
        ("eu", "Erreferentziak", "Irudi"),
        ("sq", "Shih edhe", "Skeda"),
        ("sq", "Lidhje të jashtme", "Figura"),
    ],
)
def test_appendices_and_captions_in_other_languages(language, heading, picture):
    wikitext = f"[[{picture}:A|It is a caption.]]\n{KEPT}\n== {heading} ==\nIt is a link."
    assert texts(wikitext, language) == [KEPT]


@pytest.mark.parametrize(
    ("language", "markup", "footnote"),
    [
        ("en", "<ref>Roe. A book, p. 3. {{cn}}</ref>", "cited"),
        ("en", '<REF name="a/b" />{{rp|3}}', "cited"),
        ("en", "{{sfn|Roe|1990}}", "cited"),
        ("en", " ({{harvnb|Roe|1990}})", "cited"),
        ("en", "{{#tag:ref|Roe}}", "cited"),
        ("en", "<ref group=web>Roe</ref>", "cited"),
        ("en", "<ref>a</ref>,<ref>b</ref>.", "cited"),
        ("en", "{{efn|It is long.<ref>Roe</ref>}}", "none"),
        ("en", '<ref group="note">It is long.</ref>', "none"),
        ("en", "{{refn|group=nb|It is long.}}", "none"),
        ("en", "<!-- <ref>Roe</ref> -->", "none"),
        ("en", "{{Citation_needed|date=May 2020}}", "tagged"),
        ("en", "<ref>Roe</ref>{{fact}}", "tagged"),
        ("ca", "{{Citació necessària|data=2020}}", "tagged"),
        ("ca", "{{CN}}", "tagged"),
        ("eu", "{{erref behar}}", "tagged"),
        ("sq", "{{cn}}", "tagged"),
    ],
)
def test_a_footnote_belongs_to_the_sentence_before_it(language, markup, footnote):
    for space in ("", " "):
        wikitext = f"It is old. {KEPT}{space}{markup} It is wide."
        assert sentences(wikitext, language) == [
            ("It is old.", "none"),
            (KEPT, footnote),
            ("It is wide.", "none"),
        ]


def test_a_tag_may_wrap_its_sentences():
    assert sentences("{{CC|És del {{segle|XX}}. És molt alt.}} És ben ample.", "ca") == [
        ("És del segle XX.", "tagged"),
        ("És molt alt.", "tagged"),
        ("És ben ample.", "none"),
    ]


def test_footnotes_leave_no_trace_in_the_text():
    pieces = ["It", " is", " old", ",", " wide", " (", "and", " deep", ")", "—", "or", ' "so"', "."]
    plain = "".join(pieces)
    draw = random.Random(0)
    for _ in range(300):
        marked = list(pieces)
        for place in draw.sample(range(len(pieces)), 3):
            spaced = pieces[place] not in (" (", "—") and draw.random() < 0.5
            marked[place] += " " * spaced + draw.choice(["<ref>a</ref>", "{{sfn|a}}"])
        wikitext = "".join(marked) + draw.choice([" ", "\n"]) + KEPT
        assert sentences(wikitext) == [(plain, "cited"), (KEPT, "none")], wikitext


def test_scrambled_markup_never_crashes_or_shows():
    tokens = [
        *["{{", "}}", "[[", "]]", "|", "=", "\n", "{|", "|}", "<ref>", "</ref>", "''", "'''", "("],
        *["convert|", "lang|", "as of|", "birth date|", "val|", "chem|", "nihongo|", "segle|", ")"],
        *["<!--", "-->", "<sup>", "</sup>", "&#xFDD0;", "&#0;", "\ufdd3", "9", "-", "km", ":"],
        *[" It is old. ", " It is ", " wide. "] * 4,
    ]
    draw = random.Random(0)
    found = [
        text
        for _ in range(3000)
        for text in texts("".join(draw.choices(tokens, k=12)), draw.choice(["en", "eu", "zz"]))
    ]
    assert len(found) > 100
    for text in found:
        assert not ANY_MARK.search(text)
        assert not any(sign in text for sign in ("{{", "}}", "[[", "]]", "<ref", "''", "  ", "\0"))
