import time
from email.utils import formatdate

import pytest

from tamis.formats.table import ReadOptions
from tamis.formats.wiki import api
from tamis.formats.wiki.api import WikiError
from tamis.formats.wiki.dump import save_dump
from tamis.formats.wiki.live import fetch_articles
from tamis.formats.wiki.readers import read_dump
from tests.formats.wiki.stand_in import HANG_UP, Reply, StandInWiki, api_error, lagged

CONTACT = "ana@example.org"
RIVERS = {f"River {n}": f"River {n} flows to the sea." for n in range(120)}
ONE = ["River 1"]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    seconds = []
    monkeypatch.setattr(api, "pause", seconds.append)
    return seconds


def titles_from(wiki, address=None, **request):
    articles = fetch_articles(address or wiki.address, contact=CONTACT, **request)
    return [page.title for page in articles]


def test_a_download_is_saved_as_a_dump_that_imports(tmp_path):
    pages = {
        "Ter & <co": "x",
        "Ter": "[[Fitxer:T|mini|Un riu.]]\nÉs a l'av. Pau & <b>Mar</b>.{{CC}}\x0b",
    }
    with StandInWiki(pages, language="ca") as wiki:
        articles = fetch_articles(wiki.address, titles=["Ter"], contact=CONTACT)
        assert save_dump(articles, tmp_path / "saved") == 1
    with read_dump(tmp_path / "saved", "live.xml", ReadOptions()) as table:
        [row] = table.rows
    assert [row.cells[name] for name in ("text", "footnote", "article", "revision", "site")] == [
        "És a l'av. Pau & Mar.",
        "tagged",
        "Ter",
        "1002",
        f"{wiki.address}/w/index.php",
    ]


def test_a_failed_download_leaves_no_file(tmp_path):
    script = [None, None, api_error("readapidenied", "You need read permission")]
    with StandInWiki(RIVERS, script=script) as wiki, pytest.raises(WikiError, match="permission"):
        save_dump(fetch_articles(wiki.address, titles=RIVERS, contact=CONTACT), tmp_path / "saved")
    assert list(tmp_path.iterdir()) == []


def test_titles_go_in_batches_with_contact_and_maxlag():
    steps = []
    with StandInWiki(RIVERS) as wiki:
        assert titles_from(wiki, titles=RIVERS, progress=lambda *s: steps.append(s)) == list(RIVERS)
    assert steps == [(0, 120), (50, 120), (100, 120), (120, 120)]
    assert len(wiki.requests) == 4
    for request in wiki.requests:
        assert request.parameters["maxlag"] == "5"
        assert request.user_agent.startswith("Tamis/")
        assert f"({CONTACT}) httpx/" in request.user_agent


def test_long_titles_go_in_smaller_batches():
    pages = {"川" * 80 + str(n): "Text." for n in range(40)}
    with StandInWiki(pages) as wiki:
        assert titles_from(wiki, titles=pages) == list(pages)


def test_text_held_back_for_the_next_reply_is_not_missing():
    with StandInWiki(RIVERS, texts_per_reply=7) as wiki:
        articles = fetch_articles(wiki.address, titles=RIVERS, contact=CONTACT)
        assert [page.wikitext for page in articles] == list(RIVERS.values())
    assert articles.missing == []


def test_redirects_are_followed_and_missing_titles_reported():
    pages = RIVERS | {"R1": "#REDIRECT [[River 1]]", "Gone": "#REDIRECT [[No]]", "Talk:A": "Hi."}
    absent = ["Nile", "Gone", "Talk:A", "a[b", "River 3|River 4"]
    typed = ["r1", " river_1 ", "", "https://example.org/wiki/River%202#Course", *absent]
    with StandInWiki(pages) as wiki:
        articles = fetch_articles(wiki.address, titles=typed, contact=CONTACT)
        assert [page.title for page in articles] == ["River 1", "River 2"]
        assert articles.missing == absent
        with pytest.raises(WikiError, match="no such article: “Nile”"):
            titles_from(wiki, titles=["Nile"])


@pytest.mark.parametrize("name", ["Rius", "Category:Rius", "categoria: Rius"])
def test_a_category_is_followed_to_its_end(name):
    categories = {"Rius": ["Categoria:Rieres", *RIVERS]}
    with StandInWiki(RIVERS, categories, language="ca", members_per_reply=45) as wiki:
        assert titles_from(wiki, category=name) == list(RIVERS)
        with pytest.raises(WikiError, match=r"“Llacs” .* holds no articles"):
            titles_from(wiki, category="Llacs")


@pytest.mark.parametrize(("limit", "limited"), [(3, True), (120, False)])
def test_the_limit_is_kept_and_reported(limit, limited):
    with StandInWiki(RIVERS, {"Rivers": list(RIVERS)}) as wiki:
        articles = fetch_articles(wiki.address, category="Rivers", contact=CONTACT, limit=limit)
        assert (len(list(articles)), articles.limited) == (limit, limited)


@pytest.mark.parametrize(
    ("script", "waited"),
    [
        ([lagged(7)], 7),
        ([Reply(status=429, headers={"Retry-After": "42"})], 42),
        ([Reply(status=503), HANG_UP, api_error("ratelimited", "Slow down")], 5 + 10 + 20),
    ],
)
def test_a_busy_wiki_is_given_time(pauses, script, waited):
    with StandInWiki(RIVERS, script=[None, *script]) as wiki:
        assert titles_from(wiki, titles=ONE) == ONE
    assert sum(pauses) == waited


def test_retries_and_pauses_are_bounded():
    with StandInWiki(RIVERS, script=[lagged()] * 20) as wiki:
        with pytest.raises(WikiError, match=r"failed 6 times .*maxlag"):
            titles_from(wiki, titles=ONE)
        assert len(wiki.requests) == 6
        tomorrow = formatdate(time.time() + 86400, usegmt=True)
        wiki.script = [Reply(status=429, headers={"Retry-After": tomorrow})]
        with pytest.raises(WikiError, match="asks for a pause"):
            titles_from(wiki, titles=ONE)


def test_progress_can_cancel_during_a_pause(pauses):
    def cancel(done, total):
        raise InterruptedError

    with StandInWiki(RIVERS, script=[lagged(200)]) as wiki, pytest.raises(InterruptedError):
        titles_from(wiki, titles=ONE, progress=cancel)
    assert pauses == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_redirect_to_another_server_is_not_followed(host):
    with StandInWiki(RIVERS) as other, StandInWiki(RIVERS) as wiki:
        target = other.address.replace("127.0.0.1", host) + "/w/api.php"
        wiki.script = [None, Reply(status=302, headers={"Location": target})]
        with pytest.raises(WikiError, match="does not follow"):
            titles_from(wiki, titles=ONE)
    assert other.requests == []


def test_a_redirect_within_the_wiki_is_followed():
    moved = Reply(status=301, headers={"Location": "/mw/api.php?x=1"})
    with StandInWiki(RIVERS, api_path="/mw/api.php", script=[moved]) as wiki:
        [page] = fetch_articles(wiki.address, titles=ONE, contact=CONTACT)
    assert page.wiki.site == f"{wiki.address}/mw/index.php"


@pytest.mark.parametrize(
    ("typed", "api_path"),
    [
        ("/", "/api.php"),
        ("/wiki/River_1?x=1#y", "/w/api.php"),
        ("/docs/index.php?title=A", "/docs/api.php"),
        ("/docs/api.php", "/docs/api.php"),
        ("/wiki/", "/wiki/api.php"),
    ],
)
def test_any_address_on_the_wiki_will_do(typed, api_path):
    with StandInWiki(RIVERS, api_path=api_path) as wiki:
        assert titles_from(wiki, wiki.address + typed, titles=ONE) == ONE


ENDLESS = Reply({"continue": {"rvcontinue": "1"}, "query": {}})
OLD = Reply({"query": {"pages": [{"ns": 0, "title": "A", "revisions": [{"content": "Text."}]}]}})


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([Reply("<html>A blog</html>")] * 2, "No MediaWiki API"),
        ([Reply([1, 2])] * 2, "No MediaWiki API"),
        ([Reply(status=302, headers={"Location": "/w/api.php"})] * 8, "No MediaWiki API"),
        ([Reply(status=403)] * 2, "HTTP 403"),
        ([Reply({"query": {"general": 1}})], "does not answer as MediaWiki"),
        ([None, OLD], "does not answer as MediaWiki"),
        ([None, ENDLESS, ENDLESS], "never finishes"),
        ([Reply("x" * 5000)], "reply of over"),
    ],
)
def test_a_strange_server_gets_a_clear_error(script, message, monkeypatch):
    monkeypatch.setattr(api, "MAX_REPLY_BYTES", 4000)
    with StandInWiki(RIVERS, script=script) as wiki, pytest.raises(WikiError, match=message):
        titles_from(wiki, titles=ONE)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"address": ""}, "not a wiki’s address"),
        ({"address": "my wiki"}, "not a wiki’s address"),
        ({"address": "ftp://wiki.invalid"}, "not a wiki’s address"),
        ({"address": "https://ana:secret@wiki.invalid"}, "not a wiki’s address"),
        ({"address": "https://wiki.invalid:99999"}, "not a wiki’s address"),
        ({"contact": "Ana"}, "who is calling"),
        ({"titles": [" "]}, "either"),
        ({"category": "Rivers"}, "either"),
        ({"limit": 0}, "at least one"),
    ],
)
def test_a_bad_request_is_refused_before_any_call(change, message):
    request = {"address": "wiki.invalid", "titles": ONE, "contact": CONTACT} | change
    with pytest.raises(WikiError, match=message):
        fetch_articles(**request)


def test_the_contact_stays_text_in_its_header():
    assert "(Usuari:N%C3%BAria X-A: %29) " in api.user_agent("Usuari:Núria\r\nX-A: )")
