"""The language of the interface, from gettext catalogues compiled as they are loaded."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO

from babel import Locale, negotiate_locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from tamis.resources import TEMPLATES

CATALOGUES = TEMPLATES / "locale"


@cache
def languages() -> dict[str, str]:
    """Each language of the interface, with its own name for itself."""
    codes = ["en", *sorted(path.stem for path in CATALOGUES.glob("*.po"))]
    return {code: Locale(code).display_name or code for code in codes}


def choose_language(chosen: str | None, accept_language: str) -> str:
    asked = [part.split(";")[0].strip() for part in accept_language.split(",")]
    return (
        negotiate_locale([chosen or "", *asked], languages(), sep="-", aliases={}) or "en"
    ).lower()


@cache
def translations(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    with (CATALOGUES / f"{language}.po").open("rb") as source:
        write_mo(compiled := BytesIO(), read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)


def translate(message: str, language: str) -> str:
    """An error's message, if templates/refusals.html lists it; any other stays in English."""
    return message and translations(language).gettext(message)


@cache
def language_names() -> dict[str, str]:
    """The languages that texts may be in, by code."""
    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    return dict(sorted(names.items(), key=lambda entry: entry[1])) | {"mul": "Several, or another"}
