import pytest

from tamis.errors import TamisError
from tamis.kinds.presets import PRESETS
from tamis.simulation.dataset import Item, read_dataset
from tamis.simulation.plan import Plan
from tests.simulation.files import class_rows, score_rows, span_rows, written


def read(folder, rows, preset="classification", **settings):
    path = written(folder, rows)
    return read_dataset(path, path.name, Plan(preset=preset, **settings), PRESETS[preset])


def test_the_split_column_gives_the_test_rows_and_their_copies_leave_the_pool(tmp_path):
    rows = [row | {"split": "Test" if k < 5 else "pool"} for k, row in enumerate(class_rows(30))]
    rows[10]["text"] = rows[0]["text"].upper()
    rows[11]["label"] = ""
    rows[12]["label"] = " RUDE "
    dataset = read(tmp_path, rows)
    assert [item.id for item in dataset.test] == [1, 2, 3, 4, 5]
    assert [item.id for item in dataset.pool] == [*range(6, 11), *range(13, 31)]
    assert dataset.task.labels == ("calm", "rude")
    assert {item.given for item in dataset.pool} == {None}
    assert len(dataset.notes) == 2


def test_the_hold_out_is_seeded_and_keeps_articles_whole(tmp_path):
    rows = [row | {"article": f"a{k // 5}"} for k, row in enumerate(class_rows(100))]
    dataset = read(tmp_path, rows, "citation")
    assert len(dataset.test) == 20
    articles = [{item.context["article"] for item in part} for part in (dataset.pool, dataset.test)]
    assert not set.intersection(*articles)
    assert read(tmp_path, rows, "citation") == dataset


def test_scales_traits_and_span_types_come_from_the_file(tmp_path):
    rows = [row | {"label": {"ideas": row["label"], "style": 1}} for row in score_rows(60)]
    rows[0]["label"] = "off topic"
    dataset = read(tmp_path, rows, "essay")
    assert (dataset.task.scale, dataset.task.traits) == ((0, 4), ("ideas", "style"))
    assert len(dataset.pool + dataset.test) == 59
    assert read(tmp_path, span_rows(80), "entities").task.labels == ("LOC", "PER")


@pytest.mark.parametrize(
    ("rows", "preset", "message"),
    [
        ([{"text": "a", "tag": "b"}], "classification", "named “label”.*text, tag"),
        (list(score_rows(20)), "moderation", "named “given”"),
        (list(class_rows(20)), "essay", "Line 1: “.*” is not a whole score"),
        (list(class_rows(20)), "entities", "Line 1: .* is not a list"),
        (list(class_rows(9)), "classification", "at least 10"),
        (list(class_rows(20, (1, 0))), "classification", "same label"),
        ([row | {"split": "dev"} for row in class_rows(20)], "classification", "holds “dev”"),
        ([{"text": f"t{k}", "label": k} for k in range(300)], "classification", "300 different"),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused(tmp_path, rows, preset, message):
    with pytest.raises(TamisError, match=message):
        read(tmp_path, rows, preset)


def test_words_are_counted_in_any_script():
    assert [Item(1, text, {}, 0, 0).words for text in ("it's  so .", "我在Paris")] == [3, 3]


def test_columns_and_labels_are_found_as_an_import_finds_them(tmp_path):
    essays = [
        {"text": row["text"], "class": k % 2 + 7, "score": row["label"]}
        for k, row in enumerate(score_rows(60))
    ]
    assert read(tmp_path, essays, "essay").task.scale == (0, 4)
    numbered = [{"text": f"t{k}", "label": (0, 1, 1.0)[k % 3]} for k in range(30)]
    assert read(tmp_path, numbered).task.labels == ("0", "1")
