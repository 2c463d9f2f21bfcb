import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.learning.features.words import word_offsets


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", []),
        (" \r\n\t\u200b\u00a0", []),
        ("Hi, Bo!!", ["Hi", ",", "Bo", "!", "!"]),
        ("l'Òscar b2b", ["l", "'", "Òscar", "b2b"]),
        ("one\r\ntwo", ["one", "two"]),
        ("Cafe\u0301s ole\u0301", ["Cafe\u0301s", "ole\u0301"]),
        ("a👨‍👩‍👧👍🏽b", ["a", "👨‍👩‍👧", "👍🏽", "b"]),
        ("🇫🇷🇩🇪", ["🇫🇷", "🇩🇪"]),
        ("\u200fمَرْحَبًا، مصر", ["مَرْحَبًا", "،", "مصر"]),
        ("می\u200cروم", ["می\u200cروم"]),
        ("我在IBM北京。", ["我", "在", "IBM", "北", "京", "。"]),
        ("नई दिल्ली", ["नई", "दिल्ली"]),
    ],
)
def test_words(text, words):
    offsets = word_offsets(text)
    assert offsets.shape == (len(words), 2)
    assert [text[start:end] for start, end in offsets] == words


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_words_are_in_order_and_leave_out_no_letter(text):
    edges = word_offsets(text).ravel().tolist()
    assert edges == sorted(edges)
    gaps = zip([0, *edges[1::2]], [*edges[::2], len(text)], strict=True)
    assert not any(character.isalnum() for start, end in gaps for character in text[start:end])
