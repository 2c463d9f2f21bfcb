import os
from dataclasses import replace
from functools import partial

import pytest

from tamis.errors import Unavailable
from tamis.formats.write import WRITERS
from tamis.web import downloads
from tamis.web.apart import call_apart

ROWS = [
    {"id": n, "text": f"Text number {n}, about {'cats' if n % 2 else 'tax'}."} for n in range(12)
]


def write_nothing_in_place(monkeypatch):
    for name, writer in WRITERS.items():
        monkeypatch.setitem(WRITERS, name, replace(writer, most_rows_in_place=0))


@pytest.mark.parametrize(
    ("preset", "settings", "values", "path"),
    [
        ("classification", {}, ("ok", "toxic"), "/api/v1/projects/{}/export?format=parquet"),
        ("citation", {}, ("needs citation", "fine as is"), "/projects/{}/citation/download"),
        ("essay", {"scale": [1, 4]}, (1, 4), "/projects/{}/essay/download"),
    ],
)
def test_a_table_written_in_another_process_is_the_same(
    sqlite_site, monkeypatch, preset, settings, values, path
):
    admin = sqlite_site.admin
    project = admin.create(preset, **settings)
    admin.load(project, ROWS)
    admin.label(project, lambda item: values[int(item["external_id"]) % 2], 9)
    admin.round(project)
    here = admin.http.get(path.format(project))
    write_nothing_in_place(monkeypatch)
    monkeypatch.delattr(downloads, "save_table")
    apart = admin.http.get(path.format(project))
    assert here.status_code == apart.status_code == 200
    assert (apart.content, apart.headers) == (here.content, here.headers)


def test_a_refusal_in_the_other_process_keeps_its_words(sqlite_site, monkeypatch):
    admin = sqlite_site.admin
    admin.load(project := admin.create(), ROWS)
    write_nothing_in_place(monkeypatch)
    refusal = admin.http.get(f"/api/v1/projects/{project}/export?format=conll")
    assert refusal.status_code == 422
    assert "conll holds spans only" in refusal.json()["detail"]


def test_a_process_that_dies_is_an_error_and_not_a_short_file():
    with pytest.raises(Unavailable, match="was stopped"):
        call_apart(partial(os._exit, 1))
