"""Deleting what players have saved."""

import pytest

from tests.commands import sql, woundroll
from tests.hosting import LIST, MATCHUP, OWN_UNIT
from webapp import create_app
from webapp.settings import Settings


@pytest.fixture
def left(own_database):
    """Stores three armies, and gives a function that lists those that are left."""
    for key, size, saved in (("-hold", 100, "2020-01-01 12:00"), ("large", 5000, "2021-06-01 09:00")):
        sql(own_database, f"INSERT INTO army VALUES ('{key}', 1, '{'x' * size}', '{saved}:00.000000')")
    sql(own_database, "INSERT INTO army (id, version, data) VALUES ('new', 1, 'x')")
    return lambda: [key for (key,) in sql(own_database, "SELECT id FROM army ORDER BY id")]


def test_prune_shows_what_it_would_delete_and_asks_first(own_database, left):
    for typed in ("", "\n", "n\n"):
        shown = woundroll(own_database, "prune", typed=typed, status=1)
        assert "Armies: 2, of 5.1 kB, saved from 2020-01-01 12:00 to 2021-06-01 09:00 UTC" in shown
    assert left() == ["-hold", "large", "new"]
    assert "Deleted 2." in woundroll(own_database, "prune", typed="y\n")
    assert left() == ["new"]


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (["prune", "--over", 1], ["-hold", "new"]),
        (["prune", "--before", "2021-01-01"], ["large", "new"]),
        (["prune", "--since", "2021-06-01 09:00"], ["-hold"]),
        (["prune", "--since", "2020-02-01", "--before", "2022-01-01"], ["-hold", "new"]),
        (["delete", "-hold"], ["large", "new"]),
    ],
)
def test_only_what_is_chosen_goes(own_database, left, command, kept):
    woundroll(own_database, *command, "--yes")
    assert left() == kept


def test_one_item_of_any_kind_is_deleted_by_its_address_while_serving(own_database):
    client = create_app(Settings(own_database, None)).test_client()
    pages = [
        client.post("/api/v1/armies", data=LIST).json["url"],
        client.post("/api/v1/links", json=MATCHUP).json["url"],
        client.post("/own/edit", data=OWN_UNIT).location,
    ]
    for page in pages:
        assert client.get(page).status_code == 200
        woundroll(own_database, "delete", f"http://my_pc:8000{page}?edition=11", typed="y\n")
        assert client.get(page).status_code == 404
    assert "Nothing that is saved has the id" in woundroll(own_database, "delete", pages[0], status=1)
