"""Comparing and quoting what people type."""

import unicodedata


def name_key(name: str) -> str:
    """Equal for names that differ only as people type them: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quoted(raw: object) -> str:
    text = str(raw)
    return f"“{text if len(text) <= 60 else text[:60] + '…'}”"
