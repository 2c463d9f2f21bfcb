import pytest
from sqlalchemy import select, text

from tamis.database import engine


@pytest.mark.parametrize("session", [engine.reading, engine.glancing, engine.writing])
def test_an_idle_connection_that_was_dropped_is_replaced(
    configure, postgres, tmp_path, session, monkeypatch
):
    configure(data_dir=tmp_path, database_url=postgres.new_database())
    with session() as db:
        backend = db.scalar(text("SELECT pg_backend_pid()"))
    postgres.execute(f"SELECT pg_terminate_backend({backend}, 5000)")
    monkeypatch.setattr(engine, "_TRUSTED_SECONDS", 0)
    with session() as db:
        assert db.scalar(select(1)) == 1


def test_a_connection_that_glanced_is_in_a_transaction_again(configure, postgres, tmp_path):
    configure(data_dir=tmp_path, database_url=postgres.new_database())
    with engine.glancing() as db:
        db.scalar(select(1))
    with engine.reading() as db:
        db.execute(text("CREATE TABLE never_committed ()"))
    with engine.reading() as db:
        assert db.scalar(text("SELECT to_regclass('never_committed')")) is None
