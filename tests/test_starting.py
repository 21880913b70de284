"""Filling, refreshing, migrating and reading the database."""

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from webapp.rules.datasheet import dump_datasheet
from webapp.sources.built_in import gather
from webapp.sources.starting import CannotStart, open_contents


def change(url, statement):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database, database:
        database.execute(statement)


def test_the_migrations_give_the_tables_that_the_code_expects(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_the_catalogue_is_filled_again_only_when_its_sources_change(own_database):
    change(own_database, "DELETE FROM datasheet WHERE id = 'tyranids/haruspex'")
    assert (11, "tyranids/haruspex") not in open_contents(own_database).contents.datasheets
    change(own_database, "UPDATE stamp SET fingerprint = 'older'")
    assert (11, "tyranids/haruspex") in open_contents(own_database).contents.datasheets


def test_the_database_gives_back_all_that_it_was_filled_with(catalogue):
    stored, gathered = catalogue.contents, gather()
    assert (stored.factions, stored.detachments) == (gathered.factions, gathered.detachments)
    assert [(key, rule.entry) for key, rule in stored.rules.items()] == [
        (key, rule.entry) for key, rule in gathered.rules.items()
    ]
    assert {key: dump_datasheet(sheet) for key, sheet in stored.datasheets.items()} == {
        key: dump_datasheet(sheet) for key, sheet in gathered.datasheets.items()
    }


def test_a_database_of_a_later_release_is_refused_with_the_reason(own_database):
    change(own_database, "UPDATE stamp SET fingerprint = 'newer'")
    change(own_database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Woundroll"):
        open_contents(own_database)


@pytest.mark.parametrize("faction", [None, "orks", "space-wolves"])
def test_a_codex_files_every_rule_where_it_belongs(catalogue, faction):
    codex = catalogue.codex(faction, 11)
    rules, groups, datasheets = codex.rules, {}, {}
    for rule in rules:
        for name in rule.datasheets:
            datasheets.setdefault(name, []).append(rule)
        if not rule.datasheets:
            groups.setdefault(rule.group_slug, []).append(rule)
    assert (dict(codex.by_group), dict(codex.by_datasheet)) == (groups, datasheets)
    assert codex.lent == [rule for rule in rules if rule.datasheets and rule.entry.support and not rule.entry.retired]
    assert all(rule in [pick.rule for pick in codex.named(name)] for rule in rules for name in (rule.id, rule.name))
    assert "nothing" not in codex.by_group
    assert codex.named("nothing") == []
