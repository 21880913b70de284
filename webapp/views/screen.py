"""What the matchup's templates show. Each part is worked out only if a template asks for it."""

import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from zlib import crc32

from flask import request

from webapp.advice.rerolls import RollAdvice
from webapp.answer.answer import Answer, solve_answer
from webapp.answer.previews import Preview, Previewer, short_text
from webapp.answer.roll_advice import roll_advice
from webapp.edits.apply import apply_edit
from webapp.matchup.calculator import Calculator
from webapp.matchup.charts import Chart
from webapp.matchup.errors import BadInput
from webapp.matchup.legality import command_points, list_warnings, warnings
from webapp.matchup.link import pairs_of, query_of
from webapp.matchup.model import SIDES, Matchup
from webapp.matchup.setup import Setup
from webapp.views import advice
from webapp.views.dice_rows import DiceRow, dice_rows, silent_weapons
from webapp.views.distance_row import Reach, distance_row, kept_row
from webapp.views.roll_pad import Pad, charge_pad, edit_to, weapon_pad
from webapp.views.shortlist import ROOM, is_fact, is_stratagem, shortlist
from webapp.views.squads import UnitView, unit_line, unit_view
from webapp.views.switches import SideSwitches, Switch, exchange_switches, fact_switches, rule_switches, side_switches
from webapp.views.taps import ADVICE_TABS, TABS, View


class Screen:
    tabs, advice_tabs = TABS, ADVICE_TABS
    edit_to = staticmethod(edit_to)
    theirs = "defender"
    """The side whose rules are called the opponent's."""

    def __init__(self, calculator: Calculator, setup: Setup, view: View) -> None:
        self.calculator, self.setup, self.matchup, self.view = calculator, setup, setup.matchup, view
        self.answer: Answer | None = None
        self.refusal = ""
        try:
            self.answer = self._solve() if setup.complete else None
        except BadInput as error:
            self.refusal = error.message
        view.notices += self.answer.notices if self.answer else ()
        # A cycle would keep all that the calculator has worked out until the collector next runs.
        screen = weakref.proxy(self)
        self._previewer = self.answer and Previewer(calculator, self.answer, lambda edit: screen._after(edit))

    def _solve(self) -> Answer:
        return solve_answer(self.calculator, self.setup)

    def _after(self, edit: str) -> Answer:
        return solve_answer(self.calculator, apply_edit(self.calculator, self.setup, edit)[0], working=False)

    def name_of(self, side: str) -> str:
        """Without its leaders."""
        return self.setup.sides[side].army.unit.parts[0].sheet.title

    @property
    def attacker_names(self) -> list[str]:
        return [each.setup.sides["attacker"].army.unit.name for each in self.answer.reports] if self.answer else []

    def address_of(self, query: str) -> str:
        return f"{request.script_root}/?{query}".removesuffix("?v=1")

    @cached_property
    def query(self) -> str:
        """The matchup's alone, as it is shared."""
        return query_of(self.matchup)

    @property
    def address(self) -> str:
        return self.address_of(self.view.query(self.setup))

    def tab_address(self, tab: str) -> str:
        return self.address_of(f"{self.query.removesuffix('v=1')}tab={tab}&v=1")

    def link_to(self, matchup: Matchup) -> str:
        """Another matchup, with the same tab open."""
        return self.address_of(f"{query_of(matchup).removesuffix('v=1')}tab={self.view.tab}&v=1")

    @property
    def fields(self) -> list[tuple[str, str]]:
        """The address, as a form's hidden fields."""
        return [*pairs_of(self.matchup), *self.view.pairs]

    @property
    def key(self) -> str:
        """Changes with the units, which is when the history grows."""
        attackers = self.answer.lineup.matchups if self.answer else (self.matchup,)
        names = sorted(each.attacker.unit or "plain" * each.attacker.plain for each in attackers)
        return " ".join(("matchup", *names, "vs", self.matchup.defender.unit or "plain" * self.matchup.defender.plain))

    @cached_property
    def panels(self) -> list[str]:
        """The tabs on view. A wide screen always has the odds, and then the rules."""
        tab, columns = self.view.tab, self.view.columns
        if not self.setup.complete:
            return ["models"] if self.setup.sides else []
        others = [each for each in (*["rules"] * (columns == 3), tab, "rules", "models") if each != "odds"]
        return [tab] if columns == 1 else ["odds", *list(dict.fromkeys(others))[: columns - 1]]

    @property
    def main_tab(self) -> str:
        return "spend" if self.view.tab in ADVICE_TABS else self.view.tab

    @cached_property
    def _rows_key(self) -> str:
        """The first screen's switches are picked afresh when this changes."""
        armies = [(each.army.unit.name, each.army.detachments) for each in self.setup.sides.values()]
        return f"{crc32(repr((armies, self.matchup.phase, self.matchup.edition)).encode()):x}"

    @cached_property
    def _shown(self) -> list[str]:
        return self.view.rows if self.view.rows[:1] == [self._rows_key] else []

    @cached_property
    def previews_wait(self) -> bool:
        """Whether the answer goes out before its previews."""
        first = self.view.part == "first" and self.panels == ["odds"]
        return first and bool(self.answer and kept_row(self.setup, self._shown))

    @cached_property
    def panel_waits(self) -> bool:
        """Whether it goes out before a slow tab."""
        return self.view.part == "first" and self.setup.complete and self.main_tab in ("spend", "exchange")

    def preview(self, edit: str) -> Preview | None:
        return self._previewer(edit) if self._previewer and not self.previews_wait else None

    def _ranking(self, edit: str) -> Preview | None:
        """Mid-roll, the rows stay as they were before the dice."""
        return None if self.matchup.rolled and self._shown else self.preview(edit)

    @cached_property
    def now(self) -> str:
        """The headline, written as a preview is."""
        return short_text(self.answer.headline.goal, self.answer.result) if self.answer else ""

    @cached_property
    def distances(self) -> list[Reach]:
        if not (self.answer and self._previewer) or self.previews_wait or self.matchup.rolled:
            return kept_row(self.setup, self._shown)
        return distance_row(self.calculator, self.answer, self._previewer)

    @cached_property
    def facts(self) -> list[Switch]:
        return fact_switches(self.setup)

    @cached_property
    def _rules(self) -> dict[str, list[Switch]]:
        return {side: rule_switches(self.setup, side) for side in self.setup.sides}

    @cached_property
    def _switches(self) -> list[Switch]:
        return [*self.facts, *(switch for rules in self._rules.values() for switch in rules)]

    @cached_property
    def top_facts(self) -> list[Switch]:
        return shortlist(list(filter(is_fact, self._switches)), self._shown, self._ranking)[:ROOM]

    @cached_property
    def top_stratagems(self) -> list[Switch]:
        stratagems = [each for each in self._switches if is_stratagem(each, bool(self.matchup.focus))]
        return shortlist(stratagems, self._shown, self._ranking)

    @property
    def others_on(self) -> int:
        """How many settings count that the first screen has no switch for."""
        shown, sides = (*self.top_facts, *self.top_stratagems), [self.matchup.side(name) for name in SIDES]
        manual = sum(len(side.modifiers.model_dump(exclude_defaults=True)) + len(side.rules_off) for side in sides)
        others = sum(each.on and not each.idle and each not in shown for each in self._switches)
        rulings = len(self.matchup.choices.model_dump(exclude_defaults=True))
        return others + manual + rulings + sum(bool(side.own_rule) for side in sides)

    @property
    def rows(self) -> str:
        """The page sends this back with each tap."""
        if not self.answer or "odds" not in self.panels:
            return " ".join(self._shown)
        ids = (each.id for each in (*self.top_facts, *self.top_stratagems))
        return " ".join((self._rows_key, *(each.edit for each in self.distances), *ids))

    @property
    def dice(self) -> list[DiceRow]:
        return dice_rows(self.answer) if self.answer else []

    @cached_property
    def pad(self) -> Pad | None:
        if not self.view.pad or not self.answer or self.answer.lineup.current:
            return None
        if self.view.pad == "charge":
            return charge_pad(self.matchup.rolled) if self.setup.charges else None
        name, _, stage = self.view.pad.partition(".")
        return weapon_pad(self.calculator.mid_roll(self.answer.report.setup), name, stage)

    @cached_property
    def roll_advice(self) -> RollAdvice | None:
        try:
            return roll_advice(self.calculator, self.answer) if self.answer else None
        except BadInput:
            return RollAdvice("", "", "This is too large to weigh a re-roll.", False, 0, 0)

    @property
    def silent_weapons(self) -> str:
        return silent_weapons(self.answer.report) if self.answer else ""

    @cached_property
    def list_warnings(self) -> list[str]:
        return list_warnings(self.setup)

    @cached_property
    def alarms(self) -> list[str]:
        """What may make the figure wrong at the table, the worst first."""
        found = ["A field has a mistake. Its last good value counts."] * bool(self.view.mistakes)
        every = self.answer.warnings if self.answer else warnings(self.setup)
        found += [warning for warning in every if warning not in self.list_warnings]
        gaps = dict.fromkeys(note.name for note in (self.answer.not_modelled if self.answer else ()))
        return found + [f"Not modelled: {', '.join(gaps)}."] * bool(gaps)

    @property
    def charts(self) -> list[Chart]:
        """The headline's first."""
        if not self.answer:
            return []
        first, outcome = self.answer.headline.chart, self.answer.result.outcome
        both = [Chart("Models slain", outcome.models_slain), Chart("Wounds lost", outcome.wounds_lost)]
        return [first, *(each for each in both if each.title != first.title and outcome.target.models > 1)]

    @property
    def running(self) -> list[str]:
        """The headline after each attacker."""
        answer = self.answer
        return [short_text(answer.headline.goal, report.result) for report in answer.reports] if answer else []

    def worth_showing(self, switches: Iterable[Switch]) -> list[Switch]:
        """Without those that are off and would change nothing."""
        return [each for each in switches if each.on or not ((preview := self.preview(each.edit)) and preview.same)]

    def spent(self, side: str) -> int:
        return command_points(self.setup.sides[side])

    def unit_line(self, side: str) -> str:
        return unit_line(self.setup, side)

    def unit(self, side: str) -> UnitView | None:
        return unit_view(self.calculator.catalogue, self.setup, side)

    def side_switches(self, side: str) -> SideSwitches:
        return side_switches(self.setup, side, self._rules[side])

    def exchange_switches(self, side: str) -> list[Switch]:
        return exchange_switches(self.setup, side)

    def panel(self, tab: str) -> dict[str, Any]:
        """An advice tab's values, or the `refusal` that stands in their place."""
        setup, answer = self.setup, self.answer
        try:
            if self.matchup.rolled:
                setup = self.calculator.prepare(self.matchup.model_copy(update={"rolled": None}))
                answer = solve_answer(self.calculator, setup)
            return advice.PANELS[tab](self.calculator, setup, answer)
        except BadInput as error:
            return {"refusal": error.message}
