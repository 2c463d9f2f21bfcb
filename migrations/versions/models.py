"""Challengers, and the LLM that a project consults"""

import sqlalchemy as sa
from alembic import op

revision = "models"
down_revision = "0001"

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _one_per_project(name: str, *columns: sa.Column) -> None:
    op.create_table(
        name,
        sa.Column("project_id", _INTEGER, nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=f"fk_{name}_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", name=f"pk_{name}"),
    )


def upgrade() -> None:
    _one_per_project(
        "contests",
        sa.Column("waiting", sa.Text(), nullable=False),
        sa.Column("labelled", _INTEGER, nullable=False),
        sa.Column("tuned_on", sa.Text(), nullable=False),
        sa.Column("displaced", sa.Text(), nullable=True),
    )
    _one_per_project(
        "llms", *(sa.Column(name, sa.Text(), nullable=False) for name in ("model", "url", "key"))
    )
