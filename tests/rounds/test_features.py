import json
import os

import pytest
from sqlalchemy import select

from tamis.database.engine import reading
from tamis.jobs.models import Job, JobState
from tamis.learning.features.shard import Shard
from tamis.projects.models import Project
from tamis_workers.jobs import encode
from tests.comments import comments


def shards(project):
    with reading() as db:
        return list((db.get_one(Project, project).folder / "features").glob("*/*"))


def damage(path, array):
    content = bytearray(path.read_bytes())
    header_end = 8 + int.from_bytes(content[:8], "little")
    content[header_end + json.loads(content[8:header_end])[array]["data_offsets"][0]] ^= 1
    path.write_bytes(content)
    os.utime(path, (0, 0))  # A file system's clock may be too coarse to show the write.


@pytest.fixture
def one_item_a_piece(monkeypatch):
    monkeypatch.setattr(encode, "_FIRST_CHARACTERS", 1)
    monkeypatch.setattr(encode, "_PIECE_SECONDS", 0)


@pytest.mark.parametrize("array", ["ngram_low_bits", "ngram_counts"])
def test_a_feature_file_that_is_damaged_under_a_worker_is_rebuilt(sqlite_site, array):
    admin = sqlite_site.admin
    project = admin.create("moderation")
    admin.load(project, comments(40, wrong_share=0.1))
    [shard] = shards(project)
    whole = shard.read_bytes()
    damage(shard, array)
    admin.round(project)
    assert shard.read_bytes() == whole
    assert all(row["suggestion"] for row in admin.export(project))
    with reading() as db:
        assert set(db.scalars(select(Job.state))) == {JobState.DONE}


def test_erasing_an_item_does_not_pass_a_damaged_file_as_sound(sqlite_site):
    admin = sqlite_site.admin
    admin.load(project := admin.create(), comments(40))
    [shard] = shards(project)
    sound = Shard(shard).open()
    surface = dict(zip(sound.ids.tolist(), sound.surface.tolist(), strict=True))
    damage(shard, "surface")
    assert admin.http.delete(f"/api/v1/projects/{project}/items/{sound.ids[-1]}").is_success
    admin.settle(project)
    [rebuilt] = (Shard(path).open() for path in shards(project))
    assert len(rebuilt.ids) == 39
    assert rebuilt.surface.tolist() == [surface[id_] for id_ in rebuilt.ids.tolist()]


@pytest.mark.parametrize("preset", ["classification", "entities"])
def test_a_long_encoding_writes_ever_larger_files(sqlite_site, one_item_a_piece, preset):
    admin = sqlite_site.admin
    admin.load(project := admin.create(preset, labels=["a", "b"]), comments(60))
    sizes = sorted(len(Shard(path).ids) for path in shards(project))
    assert sum(sizes) == 60
    assert sizes[:10] == [1] * 10
    assert sizes[-1] == 6


def test_projects_that_encode_at_once_keep_their_turns_short(sqlite_site, one_item_a_piece):
    admin = sqlite_site.admin
    projects = [admin.create(), admin.create()]
    for project in projects:
        admin.start_import(project, comments(30))
    for project in projects:
        admin.settle(project)
    assert [len(shards(project)) for project in projects] == [30, 30]


def test_a_long_encoding_gives_way_to_a_round_on_the_same_worker(
    sqlite_site, one_item_a_piece, monkeypatch
):
    admin, extract = sqlite_site.admin, encode.extract
    admin.load(other := admin.create(), comments(1))

    def extract_while_someone_waits(*arguments):
        admin.api("POST", f"/projects/{other}/rounds")
        return extract(*arguments)

    monkeypatch.setattr(encode, "extract", extract_while_someone_waits)
    admin.load(project := admin.create(), comments(20))
    assert len(shards(project)) == 20


def test_unanswered_texts_of_an_entity_project_get_their_features_back(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("entities", labels=["place"])
    admin.load(project, comments(150))
    admin.load(project, [{"text": "Anything else"}])
    before = set(shards(project))
    damage(max(before), "surface")
    admin.round(project)
    assert set(shards(project)) == before
    assert all(Shard(path).open() for path in before)
