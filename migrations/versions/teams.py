"""Second reads, referrals to reviewers, and gold items."""

import sqlalchemy as sa
from alembic import op

revision = "teams"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _refers_to(table: str, column: str, **options: bool) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(column, INTEGER, key, nullable=False, autoincrement=False, **options)


def upgrade() -> None:
    op.add_column(
        "members", sa.Column("part_reads_passed", INTEGER, server_default="0", nullable=False)
    )
    op.create_table(
        "part_reads",
        sa.Column("id", INTEGER, primary_key=True),
        _refers_to("projects", "project_id"),
        _refers_to("items", "item_id", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_part_reads_project_id_id", "part_reads", ["project_id", "id"])
    op.create_table(
        "referrals",
        _refers_to("items", "item_id", primary_key=True),
        _refers_to("projects", "project_id"),
        sa.Column("concern", sa.Text(), nullable=False),
        sa.Column("answer_id", INTEGER, nullable=False),
    )
    op.create_index(
        "ix_referrals_project_id_concern_answer_id",
        "referrals",
        ["project_id", "concern", "answer_id"],
    )
    op.create_table(
        "gold",
        _refers_to("items", "item_id", primary_key=True),
        _refers_to("projects", "project_id"),
        sa.Column("practice", sa.Boolean(), nullable=False),
        sa.Column("feedback", sa.Text(), nullable=False),
    )
    op.create_index(
        "ix_gold_project_id_practice_item_id", "gold", ["project_id", "practice", "item_id"]
    )
