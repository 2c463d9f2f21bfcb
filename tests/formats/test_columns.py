import pytest

from tamis.formats.columns import guess_roles, suggest_text_column
from tamis.formats.table import BadRow, Row


@pytest.mark.parametrize(
    "name", ["Text ", "TEXT", "Comment Text", "essay", "Comentário", "Redacció", "ｔｅｘｔ"]
)
def test_names_of_the_text(name):
    assert guess_roles(["ID", name, "when"], []) == {"text": name, "id": "ID"}


def test_the_plainest_name_wins():
    columns = ["comment", "Text", "text", "score", "label", "given", "Secció", "next"]
    assert guess_roles(columns, []) == {
        "text": "text",
        "given": "given",
        "label": "label",
        "next": "next",
        "section": "Secció",
    }


def test_a_label_name_fits_the_kind():
    columns = ["text", "class", "score"]
    found = [guess_roles(columns, [], kind).get("label") for kind in ("class", "score", "spans")]
    assert found == ["class", "score", None]


def test_a_lone_column_is_the_text():
    assert guess_roles(["Opinions"], []) == {"text": "Opinions"}
    assert guess_roles(["article"], []) == {"text": "article"}
    assert guess_roles(["label"], []) == {"label": "label"}


def test_a_repeating_parent_id_is_not_the_id():
    rows = [{"doc_id": 1, "text": "a"}, {"doc_id": 1, "text": "b"}]
    assert guess_roles(["doc_id", "text"], rows) == {"text": "text"}
    assert guess_roles(["doc_id", "text"], rows[:1])["id"] == "doc_id"


def test_content_only_suggests():
    link = "https://example.org/a/very/long/address/indeed"
    rows = [Row(n, {"a": f"{link}{n}", "b": f"Some words {n}", "c": "fine"}) for n in range(3)]
    assert guess_roles(["a", "b", "c"], rows) == {}
    assert suggest_text_column(["a", "b", "c"], [*rows, BadRow(9, "broken")]) == "b"
    assert suggest_text_column(["a"], [{"a": "12"}]) is None
