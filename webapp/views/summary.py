"""A matchup's odds in a few words: for a chat, its preview card and a screen reader."""

from typing import NamedTuple

from webapp.matchup.charts import Chart
from webapp.matchup.figures import figure, percent
from webapp.matchup.report import Report
from webapp.rules.notation.states import SITUATIONS
from webapp.rules.units.own import OWN


class Summary(NamedTuple):
    attacker: str
    defender: str
    figures: tuple[tuple[str, str], ...]
    """(value, what it is)"""
    setting: str
    caveat: str

    @property
    def title(self) -> str:
        return f"{self.attacker} vs {self.defender}"

    @property
    def odds(self) -> str:
        return ", ".join(" ".join(each) for each in self.figures) + "."

    @property
    def description(self) -> str:
        return " ".join(filter(None, (self.odds, self.setting, self.caveat)))

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.title, self.odds, self.setting, self.caveat)))


def summary(report: Report) -> Summary:
    outcome, setup = report.outcome, report.setup
    matchup, sides = setup.matchup, setup.sides.values()
    several = outcome.target.models > 1
    chart = Chart("models slain", outcome.models_slain) if several else Chart("wounds lost", outcome.wounds_lost)
    figures = (
        (percent(outcome.destroyed), "destroyed"),
        (figure(chart.mean), f"{chart.title} on average"),
        (chart.usual_or_more, "nine times in ten"),
    )
    asked = matchup.attacker, matchup.defender
    models = (sum(model_group.models for model_group in resolved.army.unit.model_groups) for resolved in sides)
    own = any(part.sheet.id.startswith(OWN) for resolved in sides for part in resolved.army.unit.parts)
    setting = [
        # First, because the card and chat previews cut a long name, and its mark with it.
        *(["With a player’s own datasheet"] if own else []),
        f"{matchup.phase.title()} phase",
        *([] if matchup.attacker.plain else ["{} vs {} models".format(*models)]),
        f"{matchup.edition}th edition",
        *(pick.label for resolved in sides for pick in resolved.picks),
        *([] if setup.setting.distance is None else [f"at {setup.setting.distance:g}″"]),
        *(SITUATIONS[each] for each in matchup.situation),
        *(["manual modifiers"] if any(side.modifiers.model_dump(exclude_defaults=True) for side in asked) else []),
        *(["a player’s own rule"] if any(side.own_rule for side in asked) else []),
    ]
    missing = ", ".join(dict.fromkeys(note.name for note in report.not_modelled))
    attacker, defender = (resolved.army.unit.name for resolved in sides)
    return Summary(
        attacker, defender, figures, ", ".join(dict.fromkeys(setting)) + ".", missing and f"Not modelled: {missing}."
    )
