"""Entity data as Hugging Face keeps it: a list of tokens beside a list of tags."""

from tamis.formats.table import OutsideAnswer
from tamis.formats.tags import TAG, tagged_text
from tamis.formats.tools.conversion import Record, RecordError, Tool, with_extras


class TokenLists(Tool):
    name = "token list"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "text" not in record and all(
            isinstance(record.get(name), list) for name in ("tokens", "ner_tags")
        )

    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        rest = dict(record)
        tokens, tags = rest.pop("tokens"), rest.pop("ner_tags")
        if len(tokens) != len(tags):
            raise RecordError(f"It has {len(tokens)} tokens but {len(tags)} tags.")
        if not all(isinstance(tag, str) and TAG.fullmatch(tag) for tag in tags):
            raise RecordError(
                "Its tags are not names such as O or B-PER. "
                "Use the data set’s Parquet file, which holds the names for the numbers."
            )
        text, spans = tagged_text(tokens, tags)
        return with_extras({"text": text}, rest), [OutsideAnswer("", spans)]
