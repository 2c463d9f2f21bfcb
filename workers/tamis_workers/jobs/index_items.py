"""Adds new items to the search index, in transactions too short to hold up an answer."""

from sqlalchemy import select

from tamis.database.engine import reading, refresh_statistics, writing
from tamis.pools import search
from tamis.pools.models import Item
from tamis.pools.words import indexed_words
from tamis.projects.locking import lock
from tamis_workers.running import Pause, Run

_SLICE_SECONDS = 1
_MOST_ITEMS, _MOST_CHARACTERS = 1000, 150_000
_ITEMS_THAT_CHANGE_PLANS = 5000


def run(job: Run) -> None:
    project_id = job.project_id
    with reading() as db:
        after, last = search.indexed_up_to(db, project_id), search.last_item_id(db, project_id)
    if not job.payload and last - after > _ITEMS_THAT_CHANGE_PLANS:
        refresh_statistics()
    while entries := _entries(project_id, after):
        first, after = entries[0][0], entries[-1][0]
        job.payload = {"first": first} | job.payload
        share = (after - job.payload["first"]) / max(1, last - job.payload["first"])
        with writing() as db:
            search.add(db, project_id, entries)
            # The lock comes last, and only to see whether an item was erased meanwhile.
            lock(db, project_id)
            mine = select(Item.id).where(Item.project_id == project_id)
            present = set(db.scalars(mine.where(Item.id.between(first, after))))
            if gone := [id_ for id_, _ in entries if id_ not in present]:
                search.remove(db, project_id, gone)
            job.report(db, payload=job.payload, progress=min(1.0, share))
        if after < last and job.seconds > _SLICE_SECONDS:
            raise Pause


def _entries(project_id: int, after: int) -> list[tuple[int, str]]:
    texts = select(Item.id, Item.text).where(Item.project_id == project_id, Item.id > after)
    entries, size = [], 0
    with reading() as db, db.execute(texts.order_by(Item.id).limit(_MOST_ITEMS)) as rows:
        for id_, text in rows:
            entries.append((id_, indexed_words(text)))
            if (size := size + len(text)) > _MOST_CHARACTERS:
                break
    return entries
