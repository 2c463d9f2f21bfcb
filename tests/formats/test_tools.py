import json

import pytest

from tests.formats.files import EXPORTED, cells, outline, read, zipped


def lines(*records):
    return "\n".join(map(json.dumps, records))


def span(start, end, text=None, label="LOC"):
    value = {"start": start, "end": end, "labels": [label]} | ({"text": text} if text else {})
    return {"from_name": "ner", "to_name": "text", "type": "labels", "value": value}


def choice(name, control="tone"):
    return {"from_name": control, "type": "choices", "value": {"choices": [name]}}


def task(text, *results, **data):
    annotations = [{"completed_by": n, "result": r} for n, r in enumerate(results, 1)]
    return {"id": 7, "data": {"text": text, **data}, "annotations": annotations}


def studio(*tasks):
    return read(json.dumps(tasks), "export.json")


@pytest.mark.parametrize(
    ("text", "marked", "expected"),
    [
        ("🚀 Paris", (2, 7, "Paris"), [2, 7]),
        ("🚀 Paris", (3, 8, "Paris"), [2, 7]),
        ("🚀 Paris now", (2, 7), [2, 7]),
        ("👩‍🚀 Oslo", (4, 8, "Oslo"), [4, 8]),
        ("👩‍🚀 Oslo", (6, 10, "Oslo"), [4, 8]),
        ("a\r\nOslo", (3, 7, "Oslo"), [3, 7]),
        ("a\r\nb\r\nOslo\r\n", (4, 8, "Oslo"), [6, 10]),
        ("in Oslo now", (2, 8, " Oslo "), [3, 7]),
        ("New\nYork", (0, 8, "New\\nYork"), [0, 8]),
    ],
)
def test_label_studio_offsets(text, marked, expected):
    [row] = studio(task(text, [span(*marked)])).rows
    assert row.cells == {"id": 7, "text": text, "label": [[*expected, "LOC"]]}


def test_a_span_that_misses_its_quote_is_reported():
    table = studio(task("in Oslo", [span(0, 4, "Oslo")]), task("Oslo", [span(0, 4, "Oslo")]))
    assert outline(table) == ([2], [1])
    assert "should cover “Oslo” but covers “in O”" in table.rows[0].problem


def test_label_studio_annotators_skips_and_empty_answers():
    record = task("Oslo", [span(0, 4)], [], [])
    record["annotations"][0]["completed_by"] = {"email": "ana@example.org"}
    record["annotations"][2]["was_cancelled"] = True
    [row] = studio(record).rows
    assert row.answers == [("ana@example.org", [[0, 4, "LOC"]]), ("user 2", []), ("user 3", None)]
    assert row.cells["label"] is None


def test_label_studio_choices_beside_a_label_in_the_data():
    record = task("Nice", [choice("ok"), choice("en", "tongue")], [choice("ok")], label="toxic")
    table = studio(record, task("Unread", label="ok"))
    assert [(r.cells["label"], r.cells["original_label"]) for r in table.rows] == [
        ("ok", "toxic"),
        (None, "ok"),
    ]
    assert "“tongue”" in table.notes[0]


def test_label_studio_ratings():
    ideas, style = (
        {"from_name": n, "value": {"rating": r}} for n, r in [("ideas", 4), ("style", 2)]
    )
    assert studio(task("Essay", [ideas])).rows[0].cells["label"] == 4
    assert studio(task("Essay", [ideas, style])).rows[0].cells["label"] == {"ideas": 4, "style": 2}


def test_label_studio_finds_the_field_that_was_shown():
    record = task("A summary", [span(3, 7, "Oslo")], story="In Oslo")
    record["completions"] = record.pop("annotations")
    found = studio(record).rows[0].cells
    assert (found["text"], found["original_text"]) == ("In Oslo", "A summary")


@pytest.mark.parametrize(
    ("answer", "value"),
    [("ok", "ok"), ([span(0, 4, "Oslo")["value"]], [[0, 4, "LOC"]]), ([{"rating": 3}], 3)],
)
def test_label_studio_minimal(answer, value):
    records = [
        {"text": "Oslo", "id": 1, "q": answer, "annotator": n, "annotation_id": n, "lead_time": 1}
        for n in (1, 2)
    ]
    first, second = studio(*records, {"text": "Unread", "id": 2}).rows
    assert first.cells == {"id": 1, "text": "Oslo", "label": value}
    assert first.answers == [("user 1", value), ("user 2", value)]
    assert (second.cells["label"], second.answers) == (None, [])


@pytest.mark.parametrize(
    "fields",
    [
        {"label": [[3, 8, "LOC"]], "Comments": []},
        {"entities": [{"start_offset": 3, "end_offset": 8, "label": "LOC"}], "relations": []},
        {"labels": [[3, 8, "LOC"]], "meta": {}, "annotation_approver": None},
    ],
)
def test_doccano_counts_utf16(fields):
    assert cells(lines({"id": 1, "text": "🚀 Paris now", **fields}), "a.jsonl") == [
        {"id": 1, "text": "🚀 Paris now", "label": [[2, 7, "LOC"]]}
    ]


def test_plain_jsonl_counts_code_points():
    record = {"id": 1, "text": "🚀 Paris now", "label": [[2, 7, "LOC"]]}
    assert cells(lines(record), "a.jsonl") == [record]
    assert cells(zipped({"pool.jsonl": lines(record)}), "a.zip") == [record]


def test_doccano_zip_with_a_file_for_each_user():
    def file(*labels):
        texts = enumerate(zip(["Nice", "Rude"], labels, strict=True))
        return lines(*({"id": n, "text": t, "label": x, "Comments": []} for n, (t, x) in texts))

    table = read(
        zipped({"ana.jsonl": file(["ok"], ["bad"]), "bo.jsonl": file(["ok"], [])}), "a.zip"
    )
    assert [(row.cells["label"], row.answers) for row in table.rows] == [
        ("ok", [("ana", "ok"), ("bo", "ok")]),
        ("bad", [("ana", "bad")]),
    ]
    [row, _] = read(zipped({"all.jsonl": file(["ok"], [])}), "a.zip").rows
    assert (row.cells, row.answers) == ({"id": 0, "text": "Nice", "label": "ok"}, [])


def test_an_export_of_tamis_is_not_taken_for_the_tool_its_items_came_from():
    record = dict.fromkeys(EXPORTED) | {"text": "🚀 Paris now", "label": [[2, 7, "LOC"]]}
    record |= {"annotation_approver": "ana", "Comments": ["Sure?"]}
    assert cells(lines(record), "a.jsonl") == [record]
    assert cells(zipped({"all.jsonl": lines(record)}), "a.zip") == [record]


def test_old_doccano():
    marks = [{"label": 12, "start_offset": 0, "end_offset": 4, "user": n} for n in (1, 2)]
    record = {"id": 1, "text": "Oslo", "annotations": marks, "annotation_approver": None}
    [row] = read(lines(record), "a.jsonl").rows
    assert row.answers == [("user 1", [[0, 4, "12"]]), ("user 2", [[0, 4, "12"]])]


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ({"label": "RUDE", "answer": "accept"}, "RUDE"),
        ({"label": "RUDE", "answer": "reject"}, "not RUDE"),
        ({"label": "RUDE", "answer": "ignore"}, None),
        ({"accept": ["a"], "spans": [], "answer": "accept"}, "a"),
        ({"accept": [2], "options": [{"id": 2, "text": "b"}], "answer": "accept"}, "b"),
        ({"spans": [{"start": 2, "end": 6, "label": "L"}], "answer": "accept"}, [[2, 6, "L"]]),
        ({"spans": [{"start": 2, "end": 6, "label": "L"}], "answer": "reject"}, None),
        ({"tokens": [], "answer": "accept"}, []),
    ],
)
def test_prodigy(fields, value):
    record = {"text": "🚀 Oslo", "_task_hash": 1, "meta": {"url": "u"}, **fields}
    assert cells(lines(record), "a.jsonl") == [{"text": "🚀 Oslo", "url": "u", "label": value}]


def test_prodigy_sessions_of_one_text_become_one_row():
    records = [
        {"text": text, "accept": [said], "answer": "accept", "_session_id": who}
        for who, text, said in [("ana", "a", "x"), ("ana", "b", "x"), ("bo", "a", "y")]
    ]
    assert [(r.cells["label"], r.answers) for r in read(lines(*records), "a.jsonl").rows] == [
        (None, [("ana", "x"), ("bo", "y")]),
        ("x", [("ana", "x")]),
    ]


def test_a_misshapen_record_costs_one_row():
    table = studio(task("Oslo", [span(0, 4)]), {"data": 3}, task("Oslo", [span("a", None)]))
    assert outline(table) == ([1], [2, 3])
