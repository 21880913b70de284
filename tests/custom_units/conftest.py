import pytest

from tests.custom_units.forms import flat
from webapp.custom_units.datasheets import copy_of
from webapp.custom_units.fields import fields_of
from webapp.custom_units.row_edits import note_shown_names


@pytest.fixture
def save(client):
    def post(form):
        response = client.post("/own/edit", data=form)
        assert response.status_code == 303, response.text
        return response.location.removeprefix("/units/").partition("?")[0]

    return post


@pytest.fixture
def copy(catalogue):
    """The form that Edit a copy shows."""

    def form(name):
        fields = fields_of(copy_of(catalogue, catalogue.find_datasheet(name, None, 11), 11))
        note_shown_names(fields)
        return flat(fields)

    return form
