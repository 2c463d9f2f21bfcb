"""Render the templates for measures, numbers and dates. Each gives None where it cannot."""

import re
from datetime import date
from decimal import Decimal

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.numbers import format_decimal

from tamis.formats.wiki.marks import HOLE, words

Arguments = dict[str, str]

_NUMBER = re.compile(r"[-−+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:\+\d+/\d+|/\d+)?")
_RANGES = {"-": "–", "–": "–", "x": " × ", "×": " × ", "+/-": " ± ", "±": " ± "} | {
    word + tail: f" {word} " for word in ("to", "and", "or", "by", "a", "i") for tail in ("", "(-)")
}
_SYMBOLS = {
    unit: unit
    for unit in words(
        """km m cm mm μm nm kg g mg t ha L l ml mL km/h m/s km/s mph ft/s K °C °F AU ly pc W kW MW
        GW kWh MWh GWh TWh J kJ MJ hp N kN Pa kPa hPa MPa bar mbar psi atm mi ft in yd lb oz nmi"""
    )
} | {
    **{"C": "°C", "F": "°F", "C-change": "°C", "F-change": "°F", "kph": "km/h", "um": "μm"},
    **{"km2": "km²", "sqkm": "km²", "m2": "m²", "sqm": "m²", "cm2": "cm²", "sqmi": "sq mi"},
    **{"km3": "km³", "m3": "m³", "cm3": "cm³", "m3/s": "m³/s", "sqft": "sq ft", "cuft": "cu ft"},
}
_ENGLISH_UNITS = {
    "mi": ("mile", "miles"),
    "smi": ("statute mile", "statute miles"),
    "nmi": ("nautical mile", "nautical miles"),
    "ft": ("foot", "feet"),
    "in": ("inch", "inches"),
    "yd": ("yard", "yards"),
    "lb": ("pound", "pounds"),
    "oz": ("ounce", "ounces"),
    "sqmi": ("square mile", "square miles"),
    "acre": ("acre", "acres"),
    "kn": ("knot", "knots"),
    "LT": ("long ton", "long tons"),
    "ST": ("short ton", "short tons"),
    "MT": ("metric ton", "metric tons"),
    "USgal": ("US gallon", "US gallons"),
    "oilbbl": ("barrel", "barrels"),
    "oilbbl/d": ("barrel per day", "barrels per day"),
}
_MULTIPLE = re.compile(r"(e3|e6|e9|e12|[kMGT](?=oilbbl|USgal|cuft))(.+)")
_MULTIPLES = dict(
    zip(
        ["e3", "e6", "e9", "e12", *"kMGT"],
        ["thousand", "million", "billion", "trillion"] * 2,
        strict=True,
    )
)
_RAISED = dict(zip("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ", strict=True))
_LOWERED = dict(zip("0123456789+-−=()anx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₙₓ", strict=True))
_ORDINAL_ENDINGS = words("st nd rd th e er re è r t a o")


def positional(arguments: Arguments) -> list[str]:
    values: list[str] = []
    while (value := arguments.get(str(len(values) + 1))) is not None:
        values.append(value.strip())
    return values


def superscript(text: str) -> str:
    return text if text in _ORDINAL_ENDINGS else _shifted(text, _RAISED)


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED)


def _shifted(text: str, table: dict[str, str]) -> str:
    plain = text.replace("''", "").replace("&minus;", "−").strip()
    return "".join(table.get(character, HOLE) for character in plain)


def _locale(code: str) -> Locale | None:
    try:
        return Locale.parse(code)
    except (UnknownLocaleError, ValueError):
        return None


def number(text: str, code: str) -> str:
    """Group the digits as the wiki does."""
    found = re.fullmatch(r"-?\d{1,20}(?:\.(\d{1,8}))?", text)
    if not found or not (locale := _locale(code)):
        return text.replace("+", " ").strip()
    pattern = "#,##0" + ("." + "0" * len(found[1]) if found[1] else "")
    return format_decimal(Decimal(text), pattern, locale).replace("-", "−")


def measure(arguments: Arguments, code: str) -> str | None:
    """The quantity as its author gave it, without the conversion."""
    values = positional(arguments)
    if re.search("out|number|unit|table", arguments.get("disp", "")):
        return None
    parts = []
    # The loop runs twice for "6|ft|2|in".
    while len(values) > 1 and _NUMBER.fullmatch(values[0]):
        amount = number(values.pop(0), code)
        while len(values) > 2 and values[0] in _RANGES:
            amount += _RANGES[values.pop(0)] + number(values.pop(0), code)
        if (part := _with_unit(amount, values.pop(0), arguments, code)) is None:
            return None
        parts.append(part)
    if arguments.get("adj") == "mid" or not parts:
        return None
    return " ".join(parts)


def _with_unit(amount: str, unit: str, arguments: Arguments, code: str) -> str | None:
    if code == "en":
        if multiple := _MULTIPLE.fullmatch(unit):
            amount, unit = f"{amount} {_MULTIPLES[multiple[1]]}", multiple[2]
        if unit in _ENGLISH_UNITS:
            one, many = _ENGLISH_UNITS[unit]
            if "on" in (arguments.get("adj"), arguments.get("sing")):
                return f"{amount}-{one}"
            return f"{amount} {one if amount == '1' else many}"
    return f"{amount} {_SYMBOLS[unit]}" if unit in _SYMBOLS else None


def value(arguments: Arguments, code: str) -> str | None:
    match positional(arguments):
        case [amount]:
            text = number(amount, code)
        case [amount, error]:
            text = amount + (error if error.startswith("(") else f" ± {error}")
        case _:
            return None
    if arguments.keys() - {"1", "2", "e", "u", "ul", "fmt"}:
        return None
    if "e" in arguments:
        text += "×10" + superscript(arguments["e"])
    unit = arguments.get("u") or arguments.get("ul", "")
    return f"{text} {unit}".strip()


def fraction(arguments: Arguments, code: str) -> str | None:
    match positional(arguments):
        case [below]:
            return f"1/{below}"
        case [above, below] if " " not in above + below:
            return f"{above}/{below}"
        case [whole, above, below]:
            return f"{whole} {above}/{below}"
    return None


def formula(arguments: Arguments, code: str) -> str:
    """Symbols alternate with their counts or charges."""
    return "".join(
        part if place % 2 == 0 else superscript(part) if part[-1:] in "+-−" else subscript(part)
        for place, part in enumerate(positional(arguments))
    )


def day(arguments: Arguments, code: str) -> str | None:
    parts = [part for part in positional(arguments)[:3] if part]
    if len(parts) == 1:
        return parts[0]
    if not (locale := _locale(code)):
        return None
    months = {name.lower(): str(n) for n, name in locale.months["format"]["wide"].items()}
    try:
        year, month, *rest = (int(months.get(part.lower(), part)) for part in parts)
        when = date(year, month, rest[0] if rest else 1)
    except (ValueError, OverflowError):
        return None
    if code == "en":
        day_first = arguments.get("df", "").lower() not in ("", "us", "no")
        pattern = "MMMM y" if not rest else "d MMMM y" if day_first else "MMMM d, y"
        return format_date(when, pattern, locale)
    text = format_date(when, "long", locale)
    # Basque endings depend on the number, and the locale leaves the choice in brackets.
    return text if rest and "(" not in text else None


def as_of(arguments: Arguments, code: str) -> str | None:
    if "alt" in arguments:
        return arguments["alt"]
    when = day({"df": "yes"} | arguments, code)
    if when is None or code != "en":
        return None
    if arguments.get("bare"):
        return when
    lead = "Since" if arguments.get("since") else "As of"
    parts = (lead.lower() if arguments.get("lc") else lead, arguments.get("pre"), when)
    return " ".join(filter(None, parts)) + arguments.get("post", "")
