"""Filling, refreshing, migrating and reading the database."""

import sqlite3
import weakref
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from webapp.catalogue.catalogue import Catalogue
from webapp.catalogue.starting import CannotStart, open_catalogue
from webapp.rules.book import Entry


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


def test_every_entry_is_read_as_validation_would_read_it(catalogue):
    with catalogue.engine.connect() as connection:
        stored = connection.exec_driver_sql("SELECT faction, id, data FROM rule WHERE edition = 11").all()
    validated = {(faction, key): vars(Entry.model_validate_json(data)) for faction, key, data in stored}
    assert {(rule.faction, rule.id): vars(rule.entry) for rule in catalogue.every_rule(11)} == validated


def test_a_datasheet_that_is_in_use_stays_the_same_object_and_the_rest_are_let_go(catalogue):
    catalogue = Catalogue(catalogue.engine)
    first, second, *others = catalogue.units(11).by_id
    held, dropped = catalogue.datasheet(first, 11), weakref.ref(catalogue.datasheet(second, 11))
    for unit in others[: catalogue.datasheet.cache_info().maxsize]:
        catalogue.datasheet(unit, 11)
    assert catalogue.datasheet(first, 11) is held
    assert dropped() is None


def test_a_database_of_a_later_release_is_refused_with_the_reason(own_database):
    change(own_database, "UPDATE stamp SET fingerprint = 'newer'")
    change(own_database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Woundroll"):
        open_catalogue(own_database)
