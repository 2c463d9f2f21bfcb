import pytest

from tamis.learning.learners.patterns import (
    CITATION_PATTERNS,
    check_pattern,
    patterns_for,
    verbalizers_for,
)
from tamis.learning.task import Task


@pytest.mark.parametrize("language", CITATION_PATTERNS)
def test_each_language_has_five_sound_patterns(language):
    patterns = patterns_for(Task("class", "citation", ("a", "b"), language=f"{language}-XX"))
    assert len(set(map(check_pattern, patterns))) == 5
    assert patterns == CITATION_PATTERNS[language].patterns


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (("needs citation", "fine as is"), ["amb", "sense"]),
        (("cal", "no cal"), ["amb", "sense"]),
        (("cited", "uncited"), ["amb", "sense"]),
        (("Uncited", "Cited"), ["sense", "amb"]),
    ],
)
def test_citation_verbalizers_follow_the_labels_meaning(labels, words):
    task = Task("class", "citation", labels, language="ca")
    assert list(verbalizers_for(task, {}).items()) == list(zip(labels, words, strict=True))


def test_an_admins_verbalizer_follows_a_renamed_label():
    task = Task("class", "moderation", ("ok", "toxic"), former_labels=(("rude", "toxic"),))
    assert verbalizers_for(task, {"Rude": " bad "}) == {"ok": "ok", "toxic": "bad"}
