"""Empty databases on the PostgreSQL server that ``SOUNDALIKE_TEST_POSTGRES`` names."""

import os
import uuid
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

SERVER = os.environ.get("SOUNDALIKE_TEST_POSTGRES")

URLS = {}
"""The database of each data folder that has one. The processes that tests start on that folder are given it."""


def administer(statement, *values):
    with psycopg.connect(SERVER, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(options=""):
    if not SERVER:
        pytest.skip("SOUNDALIKE_TEST_POSTGRES does not name a PostgreSQL server")
    name = f"test_{uuid.uuid4().hex}"
    administer(f"CREATE DATABASE {name} {options}")
    try:
        yield make_url(SERVER).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def outage(url):
    """To its clients, the database is down: their connections are cut, and new ones are refused."""
    name = make_url(url).database
    administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    while administer("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", name):
        pass  # Until all have gone.
    try:
        yield
    finally:
        administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
