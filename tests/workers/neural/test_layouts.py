import pytest

from tamis.learning.task import Passage
from tamis_workers.neural.layouts import Cloze, TextAlone, Tokens, WithContext, WordWindows
from tests.tiny_models import tiny_tokenizer

WORDS = {"yes": "y", "no": "n"}


def tokens(window):
    return Tokens(tiny_tokenizer(), window)


def spelt(layout, text, **context):
    inputs = layout.read([Passage(text, context)])
    names = layout.tokens.tokenizer.convert_ids_to_tokens(inputs.pieces[0].ids)
    slots = [names[slot] for slot in inputs.pieces[0].slots]
    return " ".join(names[1:-1]), slots, inputs.truncated


def test_special_tokens_in_a_text_stay_text():
    assert spelt(TextAlone(tokens(16)), "[SEP]")[0] == "[ s ##e ##p ]"
    cloze = Cloze(tokens(32), "{x} [mask]", WORDS)
    assert spelt(cloze, "[MASK] {x}") == ("[ m ##a ##s ##k ] { x } [MASK]", ["[MASK]"], 0)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a {x} b [mask] c", "a 1 2 3 4 5 6 7 8 9 0 b [MASK] c"),
        ("a [mask] b {x} c", "a [MASK] b 1 2 3 4 5 6 7 8 9 0 c"),
    ],
)
def test_a_pattern_cuts_only_the_text(pattern, expected):
    cloze = Cloze(tokens(16), pattern, WORDS)
    assert spelt(cloze, "1 2 3 4 5 6 7 8 9 0") == (expected, ["[MASK]"], 0)
    assert spelt(cloze, "1 2 3 4 5 6 7 8 9 0 x x x") == (expected, ["[MASK]"], 1)


def test_a_mask_that_touches_the_text_survives_any_text():
    cloze = Cloze(tokens(16), "{x}:[mask]", WORDS)
    assert spelt(cloze, "a\u200b")[1] == ["[MASK]"]


def test_context_is_cut_before_the_sentence():
    layout = WithContext(tokens(16))
    context = {"previous": "p " * 20, "next": "n", "section": "s", "article": 7}
    assert spelt(layout, "a b c", **context)[::2] == ("a b c [SEP] p p p p [SEP] n [SEP] s , 7", 0)
    assert spelt(layout, "a " * 12, **context)[::2] == ("a " * 11 + "[SEP] [SEP] [SEP]", 1)
    assert spelt(layout, "a", previous=None, topic="t")[0] == "a [SEP] [SEP] [SEP] t"


@pytest.mark.parametrize("count", [1, 6, 7, 8, 50, 51])
def test_every_word_is_read_once_at_its_first_token(count):
    layout = WordWindows(tokens(16))
    words = [f"{index % 10}x" for index in range(count)]
    pieces = layout.read([Passage(" ".join(words))]).pieces
    firsts = [piece.ids[slot] for piece in pieces for slot in piece.slots]
    assert layout.tokens.tokenizer.convert_ids_to_tokens(firsts) == [word[0] for word in words]
    assert {len(piece.ids) for piece in pieces} == {min(16, 2 * count + 2)}
