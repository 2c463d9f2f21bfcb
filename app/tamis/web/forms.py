"""Reading what people type into forms."""


def lines(text: str) -> list[str]:
    """One entry a line, as typed into a text area."""
    return [line.strip() for line in text.splitlines() if line.strip()]
