import re
from functools import cache
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from tamis.web.languages import CATALOGUES, choose_language

ROOT = Path(__file__).parents[2]
SIGN_IN = {"ca": "Inicia la sessió", "eu": "Hasi saioa", "sq": "Hyr"}


@cache
def annotator_strings():
    """Each string, with the last template that has it."""
    with (ROOT / "babel.cfg").open() as file:
        methods, options = parse_mapping_cfg(file)

    def in_templates(folder):
        return Path(folder).is_relative_to(ROOT / "templates")

    found = extract_from_dir(ROOT, methods, options, directory_filter=in_templates)
    return {message: file for file, _, message, *_ in found}


def placeholders(text):
    return sorted(re.findall(r"%(?:\(\w+\)s)?", text))


@pytest.mark.parametrize("language", SIGN_IN)
def test_every_annotator_string_is_translated_with_its_placeholders(language):
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        catalogue = read_po(file)
    assert "Model-translated" in catalogue.header_comment
    done = {m.id: m.string for m in catalogue if m.id and m.string and not m.fuzzy}
    assert done.keys() == annotator_strings().keys(), "Run `make translations`, and fill the gaps"
    for english, translated in done.items():
        assert placeholders(translated) == placeholders(english)
        # Translations reach pages unescaped, some inside attributes.
        assert not set(translated) & set("<>&\"'")


def test_the_listed_refusals_are_worded_as_in_the_code():
    source = "".join(path.read_text() for path in (ROOT / "app").rglob("*.py"))
    listed = {text for text, file in annotator_strings().items() if file.endswith("refusals.html")}
    built_from_parts = {"There is no such project among your projects."}
    assert {text for text in listed if text not in source} == built_from_parts


@pytest.mark.parametrize(
    ("chosen", "browser", "language"),
    [(None, "ca-ES,en;q=0.8", "ca"), (None, "fr,EU", "eu"), ("sq", "ca", "sq"), (None, "", "en")],
)
def test_a_choice_outranks_the_browser(chosen, browser, language):
    assert choose_language(chosen, browser) == language


def test_a_stranger_is_met_in_the_browsers_language(sqlite_site):
    for language, title in SIGN_IN.items():
        browser = sqlite_site.browser(headers={"Accept-Language": f"{language}-XX"})
        page = browser.get("/sign-in").text
        assert f'<html lang="{language}">' in page and f"<h1>{title}</h1>" in page
    assert "Ky emër dhe" in browser.post("/sign-in", data={"name": "x", "password": "y"}).text


def test_a_rater_works_and_is_refused_in_their_language(sqlite_site):
    project = sqlite_site.admin.create("essay", scale=[1, 4])
    sqlite_site.admin.load(project, [{"text": "An essay."}])
    rater = sqlite_site.member(project, "Ane")
    rater.answer(rater.next(project), "off topic")
    for language, code, refusal in [
        ("ca", "Fora de tema", "no és entre els vostres"),
        ("eu", "Gaitik kanpo", "ez dago zure proiektuen"),
        ("sq", "Jashtë teme", "nuk është ndër projektet"),
    ]:
        rater.http.post("/account/language", data={"language": language})
        assert code in rater.http.get(f"/projects/{project}/label").text
        assert code in rater.http.post(f"/projects/{project}/cards").json()["history"]
        page = rater.http.get("/projects/99").text
        assert refusal in page and "<bdi>Ane</bdi>" in page
        assert "<bdi>Ane</bdi>" in rater.http.get("/nowhere").text
        assert "no such project" in rater.http.get("/api/v1/projects/99").json()["detail"]
