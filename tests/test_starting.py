"""Filling, refreshing and migrating the database."""

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from webapp.catalogue.starting import CannotStart, open_catalogue


def change(url, statement):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database, database:
        database.execute(statement)


def test_the_migrations_give_the_tables_that_the_code_expects(catalogue):
    with catalogue.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_the_catalogue_is_filled_again_only_when_its_sources_change(own_database):
    change(own_database, "DELETE FROM datasheet WHERE id = 'tyranids/haruspex'")
    assert "tyranids/haruspex" not in open_catalogue(own_database).units(11).by_id
    change(own_database, "UPDATE stamp SET fingerprint = 'older'")
    assert "tyranids/haruspex" in open_catalogue(own_database).units(11).by_id


def test_a_database_of_a_later_release_is_refused_with_the_reason(own_database):
    change(own_database, "UPDATE stamp SET fingerprint = 'newer'")
    change(own_database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Woundroll"):
        open_catalogue(own_database)
