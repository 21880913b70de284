"""Filling, refreshing, migrating and reading the database."""

import os

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from tests.commands import sql, woundroll
from tests.sources.samples import built_in
from webapp.rules.units.datasheet import dump_datasheet
from webapp.sources import build
from webapp.sources.built_in import built_in_contents
from webapp.sources.startup import CannotStart, open_contents
from webapp.storage.database import connect


def test_the_migrations_give_the_tables_that_the_code_expects(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_the_catalogue_is_filled_again_only_when_its_sources_change(own_database):
    sql(own_database, "DELETE FROM datasheet WHERE id = 'tyranids/haruspex'")
    assert (11, "tyranids/haruspex") not in open_contents(own_database).contents.datasheets
    sql(own_database, "UPDATE stamp SET fingerprint = 'older'")
    assert (11, "tyranids/haruspex") in open_contents(own_database).contents.datasheets


def test_the_database_gives_back_all_that_it_was_filled_with(catalogue):
    stored, gathered = catalogue.contents, built_in_contents()
    assert (stored.factions, stored.detachments) == (gathered.factions, gathered.detachments)
    assert [(key, rule.entry) for key, rule in stored.rules.items()] == [
        (key, rule.entry) for key, rule in gathered.rules.items()
    ]
    assert {key: dump_datasheet(sheet) for key, sheet in stored.datasheets.items()} == {
        key: dump_datasheet(sheet) for key, sheet in gathered.datasheets.items()
    }


def test_a_database_of_a_later_release_is_refused_with_the_reason(own_database):
    sql(own_database, "UPDATE stamp SET fingerprint = 'newer'")
    sql(own_database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Woundroll"):
        open_contents(own_database)


def test_a_new_database_and_its_logs_are_for_their_owner_alone(tmp_path):
    before = os.umask(0o022)
    try:
        with connect(f"sqlite:///{tmp_path}/new.sqlite").begin() as connection:
            connection.exec_driver_sql("CREATE TABLE secrets (id)")
            assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3
    finally:
        os.umask(before)


def test_house_rules_are_dropped_only_when_the_operator_says_so(own_database, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "built_in_contents", built_in)
    (ours := tmp_path / "ours").mkdir()
    (other := tmp_path / "other").mkdir()
    open_contents(own_database, ours)
    stamps = sql(own_database, "SELECT * FROM stamp")
    for folder in (None, other):
        with pytest.raises(CannotStart, match=f"has the rules in {ours}.*woundroll drop-rules"):
            open_contents(own_database, folder)
    assert sql(own_database, "SELECT * FROM stamp") == stamps

    open_contents(own_database, ours.rename(tmp_path / "moved"))
    woundroll(own_database, "drop-rules")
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
