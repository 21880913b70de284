"""Filling, refreshing, migrating and reading the database."""

import sqlite3
import weakref
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from webapp.catalogue.catalogue import Catalogue
from webapp.rules.book import Entry
from webapp.sources.starting import CannotStart, open_catalogue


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


@pytest.mark.parametrize("faction", [None, "orks", "space-wolves"])
def test_a_packed_codex_files_every_rule_where_it_belongs(catalogue, faction):
    codex = Catalogue(catalogue.engine).codex(faction, 11)
    rules, groups, datasheets = codex.rules, {}, {}
    for rule in rules:
        for name in rule.datasheets:
            datasheets.setdefault(name, []).append(rule)
        if not rule.datasheets:
            groups.setdefault(rule.group_slug, []).append(rule)
    assert (dict(codex.by_group), dict(codex.by_datasheet)) == (groups, datasheets)
    assert codex.lent == [rule for rule in rules if rule.datasheets and rule.entry.support]
    assert all(rule in [pick.rule for pick in codex.named(name)] for rule in rules for name in (rule.id, rule.name))
    assert "nothing" not in codex.by_group
    assert codex.by_group["nothing"] == codex.named("nothing") == []


def test_a_rule_that_is_in_use_stays_the_same_object_and_the_rest_are_let_go(catalogue):
    catalogue = Catalogue(catalogue.engine)
    held, dropped = catalogue.codex("orks", 11).lent[0], weakref.ref(catalogue.codex("orks", 11).lent[1])
    assert all(catalogue.codex(faction, 10).rules for faction in catalogue.factions)
    assert dropped() is None
    assert catalogue.codex("orks", 11).lent[0] is held
