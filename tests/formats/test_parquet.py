import io
import json
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tamis.formats.table import FormatError
from tests.formats.files import cells, read, write


def parquet(features=None, **columns):
    file = io.BytesIO()
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=metadata), file)
    return file.getvalue()


def test_cells_are_json_values():
    content = parquet(text=["a\0"], day=[date(2020, 1, 2)], x=[float("nan")], raw=[b"b"])
    assert cells(content, "upload") == [
        {"text": "a\ufffd", "day": "2020-01-02", "x": None, "raw": "b"}
    ]


def test_hugging_face_class_names():
    features = {"label": {"_type": "ClassLabel", "names": ["ok", "toxic"]}}
    content = parquet(features, text=["a", "b"], label=[1, -1])
    assert [row["label"] for row in cells(content, "a.parquet")] == ["toxic", None]


def test_hugging_face_token_lists():
    features = {"ner_tags": {"feature": {"_type": "ClassLabel", "names": ["O", "B-LOC"]}}}
    content = parquet(features, tokens=[["in", "Oslo"]], ner_tags=[[0, 1]])
    assert cells(content, "a.parquet") == [{"text": "in Oslo", "label": [[3, 7, "LOC"]]}]


@pytest.mark.parametrize("texts", [["a" * 50_000] * 100, [f"{n:50000}" for n in range(100)]])
def test_a_file_that_unpacks_past_the_limit(texts):
    with pytest.raises(FormatError, match="unpacks to more"):
        read(parquet(text=texts), "a.parquet", max_bytes=1_000_000)


def test_damaged_metadata_never_ends_the_process():
    content = parquet(text=["a"])
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    refused = 0
    for at in range(footer, footer + 150):
        for byte in (b"\x00", b"\x16"):
            try:
                read(content[:at] + byte + content[at + 1 :], "a.parquet")
            except FormatError:
                refused += 1
    assert refused


def test_a_cut_file():
    with pytest.raises(FormatError, match="cannot be read"):
        read(parquet(text=["a"])[:-20], "a.parquet")


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ([None], "string"),
        (["ok"], "string"),
        ([3], "int64"),
        ([{"b": 1, "a": 2}], "struct<a: int64, b: int64>"),
        ([[], [[0, 1, "X"]]], "list<element: struct<start: int64, end: int64, type: string>>"),
        ([3, 3, 3, "blank"], "extension<arrow.json>"),
    ],
)
def test_a_columns_type_fits_all_its_rows(late, expected):
    content, _ = write("parquet", ["label"], [(value,) for value in [None] * 10 + late])
    assert str(pq.read_schema(io.BytesIO(content)).field("label").type) == expected
