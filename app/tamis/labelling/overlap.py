"""How many people read an item, and which items wait for more of them."""

from collections.abc import Sequence

from sqlalchemy import bindparam, delete, insert
from sqlalchemy.orm import Session

from tamis.labelling.models import PartRead
from tamis.pools.models import Item
from tamis.projects.settings import Settings

_UNLIST = delete(PartRead).where(PartRead.item_id.in_(bindparam("items", expanding=True)))
_LIST = insert(PartRead)


def reads_wanted(settings: Settings, item: Item) -> int:
    """Before any third read or reviewer's decision."""
    if item.trusted is not None or item.weak == 1:
        return 0
    # The draw's low digits are random too, and unrelated to the slices.
    return settings.overlap if item.draw % 10_000 < settings.overlap_share * 10_000 else 1


def list_part_read(db: Session, items: Sequence[Item]) -> None:
    """Call it after changing the claims or reads wanted of items that several people read.

    Those with a place free go to the end of the list, where everyone will come to them again.
    """
    connection = db.connection()
    connection.execute(_UNLIST, {"items": [item.id for item in items]})
    waiting = [item for item in items if 0 < item.claims < item.wanted]
    if waiting:
        connection.execute(_LIST, [{"project_id": i.project_id, "item_id": i.id} for i in waiting])
