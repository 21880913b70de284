import pytest

from webapp.armies.store import load_army


@pytest.fixture
def stored(store):
    """The army that a redirect leads to."""

    def load(response):
        assert response.status_code == 303, response.text
        return load_army(store, response.location.split("?")[0].split("/")[2])

    return load
