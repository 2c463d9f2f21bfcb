"""CoNLL: a token a line with its tag last, and an empty line after each sentence."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from tamis.formats.table import BadRow, FormatError, ReadOptions, Row, Table
from tamis.formats.tags import TAG, tagged_text
from tamis.formats.text import UNDECODABLE, Text, bad_row, open_text, split_lines

_MAX_TOKENS = 200_000


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_text(path, options) as text:
        yield table_of(text)


def table_of(text: Text) -> Table:
    return Table("conll", ["text", "label"], _rows(text), text.share_read, encoding=text.encoding)


def is_conll(head: str) -> bool:
    lines = [line for _, lines in _sentences(split_lines(head)[:500]) for line in lines]
    tags = [fields[-1] for line in lines if len(fields := _fields(line)) > 1]
    return sum(1 for tag in tags if TAG.fullmatch(tag)) > 0.9 * len(lines) and "O" in tags


def _fields(line: str) -> list[str]:
    # Only tabs and plain spaces separate: a token may be any other kind of space.
    return [field for field in line.split("\t" if "\t" in line else " ") if field]


def _sentences(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The first line's number and the token lines of each sentence."""
    sentence: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        line = line.strip(" \t\r\n")
        if line and not line.startswith("-DOCSTART-"):
            if sentence or not _is_comment(line):
                sentence.append(line)
            if len(sentence) > _MAX_TOKENS:
                raise FormatError(
                    f"The sentence that reaches line {number:,} has over {_MAX_TOKENS:,} tokens. "
                    "Put an empty line after each sentence."
                )
        elif sentence:
            yield number - len(sentence), sentence
            sentence = []


def _is_comment(line: str) -> bool:
    return line[0] == "#" and (" = " in line or not TAG.fullmatch(_fields(line)[-1]))


def _rows(text: Text) -> Iterator[Row | BadRow]:
    sentences = _sentences(text.lines())
    first = list(islice(sentences, 20))
    numbered = all(
        len(fields) > 2 and fields[0] == str(position)
        for _, lines in first
        for position, fields in enumerate(map(_fields, lines), 1)
    )
    valid = {"O"}
    for number, lines in chain(first, sentences):
        if text.damaged and UNDECODABLE in (raw := "\n".join(lines)):
            yield text.undecodable(number, raw)
            continue
        tokens, tags = [], []
        for offset, line in enumerate(lines):
            token, _, tag = line.partition("\t" if "\t" in line else " ")
            if tag not in valid:
                fields = _fields(line)
                tag = fields[-1].strip()
                if len(fields) < 2 or not TAG.fullmatch(tag):
                    problem = "It is not a token and then a tag such as O, B-PER or I-PER."
                    yield bad_row(number + offset, problem, "\n".join(lines))
                    break
                token = fields[numbered]
                if len(valid) < 1000:
                    valid.add(tag)
            tokens.append(token)
            tags.append(tag)
        else:
            sentence, spans = tagged_text(tokens, tags)
            yield Row(number, {"text": sentence, "label": spans})
