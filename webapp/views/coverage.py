"""The pages about the rule book: what it covers, and the words of its notation."""

from flask import Blueprint, render_template

from webapp.catalogue.coverage import coverage
from webapp.rules.notation import changes, conditions
from webapp.views.context import catalogue, edition_asked

blueprint = Blueprint("coverage", __name__)


@blueprint.get("/coverage")
def page() -> str:
    edition = edition_asked()
    return render_template("coverage.html", edition=edition, factions=coverage(catalogue(), edition))


@blueprint.get("/notation")
def notation() -> str:
    facts = ((example, conditions.parse_fact(example)[0]) for example in conditions.EXAMPLES)
    made = ((example, changes.parse_change(example)) for example in changes.EXAMPLES)
    return render_template(
        "notation.html",
        conditions=[(example, fact.words) for example, fact in facts if fact and not example.startswith("against")],
        changes=[(example, change.words) for example, change in made if change and change.role != "exchange"],
    )
