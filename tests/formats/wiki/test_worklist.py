import html

import mwparserfromhell
import pytest

from tamis.formats.wiki.links import edit_link, read_link, site_of
from tamis.formats.wiki.worklist import WorklistEntry, citation_needed_template, worklist_table

SITE = "https://ca.wikipedia.org/w/index.php"


def test_links():
    assert read_link(SITE, "AT&T #1", "Què és?") == f"{SITE}?title=AT%26T_%231#Qu%C3%A8_%C3%A9s%3F"
    assert edit_link(SITE, "El Ter", "Curs") == f"{SITE}?title=El_Ter&action=edit"
    assert edit_link(SITE, "Ter") == f"{SITE}?title=Ter&action=edit&section=0"


@pytest.mark.parametrize("site", ["", "javascript:alert(1)//index.php", "//a.example/index.php"])
def test_no_link_without_a_web_address(site):
    assert read_link(site, "Ter", "Curs") == edit_link(site, "Ter") == ""


@pytest.mark.parametrize(
    ("base", "site"),
    [
        ("https://ca.wikipedia.org/wiki/Portada", SITE),
        ("http://a.example:81/mw/index.php?title=Main", "http://a.example:81/mw/index.php"),
        ("https://a.example/index.php/Main", "https://a.example/index.php"),
        ("https://a.example/wiki/Main", ""),
        ("https://ca.wikipedia.org@a.example/wiki/Main", ""),
    ],
)
def test_the_site_is_given_only_where_it_is_known(base, site):
    assert site_of(base) == site


def test_templates():
    assert [citation_needed_template(code) for code in ("en-GB", "ca", "eu", "zz")] == [
        "{{Citation needed}}",
        "{{Citació necessària}}",
        "{{Erref behar}}",
        "",
    ]


def test_the_table():
    table = "".join(worklist_table([WorklistEntry("Ter", "Curs", "És llarg.", 0.874)], "CC"))
    assert table.endswith(
        "|-\n| [[:Ter|<nowiki>Ter</nowiki>]]\n| [[:Ter#Curs|<nowiki>Curs</nowiki>]]\n"
        "| <nowiki>És llarg.</nowiki>\n| 87%\n| <code><nowiki>{{CC}}</nowiki></code>\n|}\n"
    )


@pytest.mark.parametrize(
    "text", ["a]] {{delete}} [[b", "</nowiki>{{x}}<ref>", "a\n|}\n== b ==", "~~~~ || &amp; ''a''"]
)
def test_users_text_stays_text(text):
    table = "".join(worklist_table([WorklistEntry(text, text, text, None)], f"{{{{{text}}}}}"))
    parsed = mwparserfromhell.parse(table)
    assert parsed.filter_templates() == parsed.filter_wikilinks() == parsed.filter_headings() == []
    assert len(parsed.filter_tags(matches=lambda tag: tag.tag == "td")) == 5
    assert {str(tag.tag) for tag in parsed.filter_tags()} <= {
        "table",
        "tr",
        "th",
        "td",
        "nowiki",
        "code",
    }
    shown = [
        html.unescape(str(tag.contents)) for tag in parsed.filter_tags() if tag.tag == "nowiki"
    ]
    assert shown.count(" ".join(text.split())) == 3


@pytest.mark.parametrize(
    ("chance", "shown"), [(0.002, "under 1%"), (0.01, "1%"), (0.99, "99%"), (0.998, "over 99%")]
)
def test_no_chance_is_rounded_to_a_certainty(chance, shown):
    table = "".join(worklist_table([WorklistEntry("Ter", "", "It is long.", chance)], ""))
    cells = mwparserfromhell.parse(table).filter_tags(matches=lambda tag: tag.tag == "td")
    assert cells[3].contents.strip() == shown
