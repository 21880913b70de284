"""A matchup's odds in words, with all that they rest on: for a chat, and for its preview card."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webapp.answer.answer import Answer
from webapp.matchup.figures import figure, percent
from webapp.matchup.headline import Headline
from webapp.rules.units.own import OWN
from webapp.views import assumptions

SEPARATOR = " · "


class Detail(NamedTuple):
    """One line under the verdict. `about` is attacker, defender, setting or warning."""

    about: str
    heading: str
    text: str

    def __str__(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


class Summary(NamedTuple):
    attacker: str
    defender: str
    headline: Headline
    verdict: str
    details: tuple[Detail, ...]

    @property
    def title(self) -> str:
        return f"{self.attacker} vs {self.defender}"

    @property
    def description(self) -> str:
        return " ".join((self.verdict, *(f"{str(each).removesuffix('.')}." for each in self.details)))

    @property
    def text(self) -> str:
        return "\n".join((self.title, self.verdict, *map(str, self.details)))


def _name(answer: Answer, side: str, at: int = 0) -> str:
    return answer.reports[at].setup.sides[side].army.unit.name


def _lines(answer: Answer) -> Iterator[tuple[str, str, list[str]]]:
    """With several attackers, whatever holds for only one of them is on that attacker's line."""
    reports, exchange = answer.reports, answer.exchange
    defences = [assumptions.of_side(report, "defender", exchange) for report in reports]
    common = [words for words in defences[0] if all(words in other for other in defences)]
    several = len(reports) > 1
    for at, (report, defence) in enumerate(zip(reports, defences, strict=True)):
        words = [*assumptions.of_attack(report.setup) * several, *assumptions.of_side(report, "attacker", exchange)]
        words += [f"target: {each}" for each in defence if each not in common]
        yield "attacker", f"{at + 1}. " * several + _name(answer, "attacker", at), words
    yield "defender", _name(answer, "defender"), common
    setting = ["In that order"] if several else assumptions.of_attack(reports[0].setup)
    setting += assumptions.of_exchange(exchange) if exchange else ()
    parts = (part for report in reports for side in report.setup.sides.values() for part in side.army.unit.parts)
    own = ["with a player’s own datasheet"] * any(part.sheet.id.startswith(OWN) for part in parts)
    yield "setting", "", [*setting, *own, f"{answer.setup.matchup.edition}th edition"]


def _verdict(answer: Answer) -> str:
    if not answer.exchange or answer.setup.matchup.attacker.plain:
        return answer.headline.verdict
    losses = answer.exchange.sides[0].outcome
    lost = sum(answer.exchange.losses(0).values())
    cost = f"loses {figure(lost)} wounds on average, and is destroyed {percent(losses.destroyed)} of the time"
    return f"{answer.headline.verdict} The attacker {cost if lost else 'is unharmed'}."


def summary(answer: Answer, notices: Iterable[str] = ()) -> Summary:
    """`notices` say what had to be left out of the link."""
    # Weapons that are finished had their rules too.
    lines = [
        ("warning", "Mid-roll", answer.dice_so_far),
        *_lines(answer if answer.exchange else answer.before or answer),
    ]
    details = [Detail(about, heading, SEPARATOR.join(words)) for about, heading, words in lines if words]
    if warnings := dict.fromkeys((*notices, *answer.notices, *answer.warnings)):
        details.append(Detail("warning", "Warning", " ".join(warnings)))
    if missing := dict.fromkeys(note.name for note in answer.not_modelled):
        details.append(Detail("warning", "Not modelled", ", ".join(missing)))
    *first, last = (_name(answer, "attacker", at) for at in range(len(answer.reports)))
    attackers = f"{', '.join(first)} and {last}" if first else last
    verdict = "From the dice so far. " * bool(answer.before) + _verdict(answer)
    return Summary(attackers, _name(answer, "defender"), answer.headline, verdict, tuple(details))
