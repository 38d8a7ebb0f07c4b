"""The warehouse, for tasks that are written in Python."""

from airflow.providers.postgres.hooks.postgres import PostgresHook


def select(query: str) -> list[tuple]:
    return PostgresHook("warehouse").get_records(query)


def insert(table: str, rows: list[tuple]) -> None:
    PostgresHook("warehouse").insert_rows(table, rows)


def rebuild(table: str, query: str) -> None:
    PostgresHook("warehouse").run([f"TRUNCATE {table}", f"INSERT INTO {table} {query}"])
