"""Connections, column types and migrations, for SQLite and Postgres alike."""
