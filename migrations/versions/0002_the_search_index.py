"""The search index, which each database builds in its own way"""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE item_words "
            "USING fts5(words, tokenize = 'ascii', detail = none, columnsize = 0)"
        )
        return
    op.execute(
        "CREATE TABLE item_words (project_id bigint NOT NULL, item_id bigint NOT NULL, "
        "words tsvector NOT NULL, PRIMARY KEY (project_id, item_id))"
    )
    op.execute("CREATE INDEX ix_item_words_words ON item_words USING gin (words)")
