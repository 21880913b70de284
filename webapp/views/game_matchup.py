"""The matchup screen inside a game."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from webapp.advice.focus_lineup import read_lineup
from webapp.answer.answer import Answer
from webapp.answer.previews import short_text
from webapp.edits.apply import apply_edit
from webapp.edits.edit import edits_between
from webapp.game import choices, payments
from webapp.game.attack import FIRE_OVERWATCH, Attack
from webapp.game.availability import InGame
from webapp.game.moves import play
from webapp.game.players import Member
from webapp.matchup.errors import BadInput
from webapp.matchup.model import Matchup
from webapp.matchup.offers import acts, situations
from webapp.views.game_table import Table
from webapp.views.screen import Screen
from webapp.views.switches import Switch
from webapp.views.taps import ADVICE_TABS

_ALWAYS_COUNT = {"attacker": ("engaged", "advanced", "fell-back")}


class Payment(NamedTuple):
    label: str
    cp: int
    player: int
    move: str
    refusal: str


class GameMatchup(Screen):
    advice_tabs = {tab: ADVICE_TABS[tab] for tab in ("spend", "dice", "order")}  # noqa: RUF012

    def __init__(self, table: Table, attack: Attack) -> None:
        view, self.table, self.attack = table.view, table, attack
        self.game, self._current = view.game, view.current
        self.attacker, phase = attack.steps[view.current]
        self.theirs = "defender" if self.attacker.player == view.seat else "attacker"
        self.game.calculator.restrict_to(InGame(self.game, self.attacker, attack.defender, phase))
        self._setups = attack.setups(self.game)
        super().__init__(self.game.calculator, attack.linked(self.game, self._setups, view.current), view.page)

    def _solve(self) -> Answer:
        return self.attack.answer(self.game, self._current, working=True)

    def _after(self, edit: str) -> Answer:
        """Makes the tap's moves on a copy of the state, since they may reach further than the one matchup."""
        game, fields = self.game, self.game.state.fields
        rolled = self.attack.rolled and apply_edit(self.calculator, self._setups[0], edit)[0].matchup.rolled
        game.state.fields = dict(fields)
        try:
            attack, current, _ = replace(self.attack, rolled=None).tapped(
                game, self._current, edit, partial(play, game)
            )
            return replace(attack, rolled=rolled).answer(game, current)
        finally:
            game.state.fields = fields

    def name_of(self, side: str) -> str:
        return self.game.name(self.attacker if side == "attacker" else self.attack.defender)

    @property
    def attacker_names(self) -> list[str]:
        verbs = {"shooting": " shoots", "fight": " fights"} if self.attack.mode == "both" else {}
        return [self.game.name(unit) + verbs.get(phase, "") for unit, phase in self.attack.steps]

    @property
    def address(self) -> str:
        return self.table.address

    def tab_address(self, tab: str) -> str:
        return self.table.view.address_with(page=replace(self.view, tab=tab))

    def link_to(self, matchup: Matchup) -> str:
        """Advice that is taken is only tried, until it is paid."""
        attack, selected = self.attack, [unit.id for unit in self.attack.attackers]
        if matchup.focus != self.matchup.focus and self.answer:
            lineup, _ = read_lineup(self.calculator, self.calculator.prepare(matchup))
            steps = list(zip(self.answer.lineup.matchups, attack.steps, strict=True))
            order = [[each.attacker for each in lineup.matchups].index(own.attacker) for own, _ in steps]
            selected = [steps[at][1][0].id for at in sorted(range(len(steps)), key=order.__getitem__)]
            return self.table.view.address_with(selected=selected, current=0, dice="", under="")
        with suppress(BadInput):
            for edit in edits_between(self.matchup.model_copy(update={"rolled": None}), matchup):
                attack = attack.trying(self.game, self._current, edit)
        return self.table.view.address_with(tried=attack.tried, dice="", under="")

    @property
    def fields(self) -> list[tuple[str, str]]:
        return []

    @property
    def key(self) -> str:
        return self.table.key(" ".join(unit.id for unit in (*self.attack.attackers, self.attack.defender)))

    @cached_property
    def alarms(self) -> list[str]:
        units = (*self.attack.attackers, self.attack.defender)
        return list(dict.fromkeys([*super().alarms, *(note for unit in units for note in self.game.notes(unit))]))

    @cached_property
    def _switches(self) -> list[Switch]:
        """Much that the game remembers has no bearing on this attack, and stays off the first screen."""
        unasked = {(each.fact.side, each.fact.name) for each in situations(self.setup) if not each.asked}
        aside = {(side, name) for side, name in unasked if side and name not in _ALWAYS_COUNT.get(side, ())}
        aside |= {("attacker", "engaged")} & unasked if self.setup.setting.melee else set()
        for side, resolved in self.setup.sides.items():
            for pick in resolved.picks:
                effects = pick.rule.options[pick.option] if pick.option else pick.rule.all_effects
                acting = any(acts(each, side == "attacker", self.setup.setting.melee) for each in effects)
                if effects and not (
                    acting or self.matchup.exchange or choices.is_spent(pick.rule) or pick.rule.activates
                ):
                    aside.add((side, pick.id))
        # The list's own enhancement is as much the unit's choice as an ability is.
        return [
            each._replace(section="ability") if each.rule and choices.is_switched_enhancement(each.rule) else each
            for each in super()._switches
            if not (each.on and (each.side, each.value) in aside)
        ]

    @cached_property
    def top_stratagems(self) -> list[Switch]:
        """This phone's player's first."""
        return sorted(super().top_stratagems, key=lambda switch: switch.side == self.theirs)

    @cached_property
    def unpaid(self) -> list[Payment]:
        game, found = self.game, []
        for each in payments.unpaid(game, self.attack, self._setups):
            _, pick, user, phase = each
            refusal = choices.refusal(game, user.player, pick, user, phase or self.matchup.phase)
            found.append(Payment(pick.label, pick.rule.entry.cp, user.player, each.move(game.state.when), refusal))
        return found

    @property
    def exposed_leaders(self) -> list[Member]:
        """The leaders, if Precision can hurt one while its bodyguard lives."""
        outcome = self.answer and self.answer.reports[-1].result.outcome
        if not outcome or not any(any(each[1:]) and each[0] < len(outcome.target.body) for each in outcome.states):
            return []
        return self.game.living(self.attack.defender)[1:]

    @property
    def out_of_turn(self) -> bool:
        state = self.game.state
        return state.begun and self.attack.mode == "shooting" and self.attacker.player != state.turn

    @property
    def may_charge(self) -> bool:
        """Whether the charge is still to be rolled."""
        state, alone = self.game.state, len(self.attack.steps) == 1 and self.attack.mode == "fight"
        ahead = state.phase in ("movement", "shooting", "charge") and state.turn == self.attacker.player
        return alone and ahead and {"charged", "engaged"}.isdisjoint(self.game.states(self.attacker))

    @cached_property
    def overwatch(self) -> tuple[Switch, str] | None:
        """The defender's Fire Overwatch as a switch of the exchange, and what its shots do."""
        switch = next((each for each in self.exchange_switches("defender") if each.value == FIRE_OVERWATCH), None)
        with suppress(BadInput):
            shots = Attack((self.attack.defender,), self.attacker, "overwatch").answer(self.game)
            return (switch, short_text(shots.headline.goal, shots.result)) if switch else None
        return None
