"""Reads a request for a game: which game it is, from whose seat, and what that phone has on view."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args
from urllib.parse import urlencode

from flask import abort, g, request, url_for

from webapp.advice.focus_lineup import MAX_ATTACKERS
from webapp.armies.store import load_army
from webapp.catalogue.catalogue import NotFound
from webapp.edits.edit import MAX_EDIT
from webapp.game.attack import MAX_TRIED, Attack, Mode
from webapp.game.game import Game, new_state
from webapp.game.log import StoredGame, key_of, start_game
from webapp.game.players import GameUnit
from webapp.game.setups import better_phase
from webapp.game.tally import read_tally, tally_of
from webapp.matchup.calculator import Calculator
from webapp.matchup.errors import BadInput, shortened
from webapp.views.context import catalogue, store
from webapp.views.taps import ADVICE_TABS, View, parts_asked
from webapp.views.taps import TABS as MATCHUP_TABS

MAX_NOTICES = 5
MAX_PLAN = 2500
TABS = {"table": "Table", "plan": "Plan", "armies": "Armies", "log": "Log"}
"""The tab bar. Each has a template of its name in templates/game/tabs/, as `unit` does, which is opened from a tile."""
MELEE_TABS = {"charge": "charges", "fight": "fights"}
"""The tabs that Plan opens in those phases."""


def one_of(name: str, known: Collection[str], default: str) -> str:
    if (text := request.args.get(name)) and text not in known:
        raise BadInput((name,), f"“{name}” is one of {', '.join(known)}, not “{shortened(text)}”.")
    return text or default


def stored_game(key: str) -> StoredGame:
    try:
        return StoredGame(Calculator(catalogue()), store(), key)
    except NotFound as error:
        abort(404, str(error))


class OpenGame:
    """A stored game, or one that lives in its address until its first move."""

    def __init__(self, route: dict[str, str]) -> None:
        """`route` has `game_id`, or `mine` and `theirs`."""
        self.route, self.notices = route, list[str]()
        self.stored = stored_game(key_of(route["game_id"])) if "game_id" in route else None
        self.seat = int(bool(self.stored) and request.args.get("seat") == "1")
        g.game = self  # For `headers`.
        if not self.stored:
            try:
                armies = [(each, load_army(store(), each)) for each in (route["mine"], route["theirs"])]
            except NotFound as error:
                abort(404, str(error))
            self._from_tally = Game(Calculator(catalogue()), new_state(armies))
            self.notices = read_tally(self._from_tally, request.args.get("s", ""))
        if len(self.notices) > MAX_NOTICES:
            self.notices[MAX_NOTICES:] = [f"So were {len(self.notices) - MAX_NOTICES} more parts."]

    @property
    def game(self) -> Game:
        return self.stored.game if self.stored else self._from_tally

    @property
    def tally(self) -> str:
        return "" if self.stored else tally_of(self.game)

    def url(self, endpoint: str = "game.screen", /, **values: Any) -> str:
        given = {"s": self.tally, "seat": self.seat, **values}
        query = urlencode({key: value for key, value in given.items() if value}, doseq=True, safe="/,:@")
        return f"{url_for(endpoint, **self.route)}?{query}".rstrip("?")  # type: ignore[arg-type]

    @property
    def news(self) -> str:
        if not self.stored:
            return ""
        return url_for("game.news", game_id=self.route["game_id"], last=self.stored.last_id, seen=len(self.stored.log))

    def keep(self, seed: str) -> StoredGame:
        """Stores the game if it is not stored yet. The same seed gives the same game."""
        if not self.stored:
            game_id = start_game(store(), self.game.state, *self.route.values(), self.tally, seed)
            self.route, self.stored = {"game_id": game_id}, stored_game(key_of(game_id))
        return self.stored

    def play(self, move_id: str, move: str) -> None:
        """Without a script a move has no id. Raises BadInput."""
        move_id = move_id or secrets.token_urlsafe(9)
        self.keep(move_id).make(move_id, move, self.seat, keep_refusal=True)


@dataclass
class GameView:
    """What one phone has on view. Its address holds all of this."""

    source: OpenGame
    page: View
    """The notices, and the matchup's own tab."""
    tab: str = "table"
    selected: list[str] = field(default_factory=list)
    target: str = ""
    shown: str = ""
    """The unit of the `unit` tab."""
    chosen_mode: Mode | None = None
    tried: tuple[str, ...] = ()
    current: int = 0
    """The step of the attack that the matchup shows."""
    dice: str = ""
    under: str = ""
    """The dice so far, as in a link, and a checksum of what they were rolled under."""
    plan: str = ""
    """What the Plan tab keeps of its plan. A matchup has it if it is one of the plan's steps."""

    @property
    def game(self) -> Game:
        return self.source.game

    @property
    def seat(self) -> int:
        return self.source.seat

    def _living(self, unit_id: str) -> GameUnit | None:
        unit = self.game.units.get(unit_id)
        return unit if unit and self.game.living(unit) else None

    @property
    def attackers(self) -> tuple[GameUnit, ...]:
        """Those selected that still live. They are of one army."""
        units = list(filter(None, map(self._living, dict.fromkeys(self.selected))))
        return tuple(unit for unit in units if unit.player == units[0].player)[:MAX_ATTACKERS]

    @property
    def may_overwatch(self) -> bool:
        """Whether the selected units are waiting out the enemy's Movement or Charge phase."""
        state = self.game.state
        return state.phase in ("movement", "charge") and any(unit.player != state.turn for unit in self.attackers)

    @property
    def mode(self) -> Mode:
        """Unless the player has chosen, that of the phase, or else that in which the first attacker does more."""
        phase, attackers = self.game.state.phase, self.attackers
        if self.chosen_mode:
            return self.chosen_mode
        if self.may_overwatch:
            return "overwatch"
        if phase in ("shooting", "charge", "fight"):
            return "shooting" if phase == "shooting" else "fight"
        return better_phase(self.game, attackers[0]) if attackers else "shooting"

    @property
    def plan_tab(self) -> str:
        """The one that the Plan button opens."""
        return self.tab if self.is_planning else MELEE_TABS.get(self.game.state.phase, "plan")

    @property
    def is_planning(self) -> bool:
        return self.tab in ("plan", *MELEE_TABS.values())

    def attack_on(self, defender: GameUnit) -> Attack:
        return Attack(self.attackers, defender, self.mode, self.tried)

    @property
    def attack(self) -> Attack | None:
        """The one whose matchup is open."""
        defender, attackers = self._living(self.target), self.attackers
        return self.attack_on(defender) if defender and attackers and defender.player != attackers[0].player else None

    def close_matchup(self) -> None:
        """What was tried for an attacker alone stays while it is selected."""
        own = tuple(f"{unit.id}:{verb}:a." for unit in self.attackers for verb in ("on", "off", "set"))
        self.target, self.current, self.tried = "", 0, tuple(each for each in self.tried if each.startswith(own))
        self.page.tab = "odds"
        self.clear_dice()

    def clear_dice(self) -> None:
        self.dice = self.under = self.page.pad = ""

    @property
    def address(self) -> str:
        attack = self.attack
        tab = self.page.tab if attack else self.tab
        return self.source.url(
            a=",".join(unit.id for unit in self.attackers),
            d=attack and self.target,
            # A matchup keeps its phase when the game moves on. The table follows the game.
            phase=self.mode if attack else self.chosen_mode,
            at=not attack and self.chosen_mode and self.game.state.when,
            step=attack and self.current,
            tab=tab not in ("odds", "table") and tab,
            dice=attack and self.dice,
            under=attack and self.under,
            pad=attack and self.page.pad,
            u=tab == "unit" and self.shown,
            plan=(attack or tab == "plan") and self.plan,
            **{"try": self.tried if self.attackers else ()},
        )

    def address_with(self, **changes: Any) -> str:
        return replace(self, **changes).address


def read_view(source: OpenGame) -> GameView:
    """Raises BadInput."""
    asked = request.args
    game, tab, mode = source.game, asked.get("tab", ""), one_of("phase", get_args(Mode), "")
    page = replace(parts_asked(asked), notices=source.notices)
    one_of("turn", ("0", "1"), "0")  # Older links have it. The unit that is tapped first now attacks.
    if (shown := asked.get("u", "")) and not source.stored:
        game.unit(shown)
    view = GameView(source, page, shown=shown, target=asked.get("d", ""))
    view.selected = asked.get("a", "" if tab else shown).split(",")[:MAX_ATTACKERS]
    view.plan = asked.get("plan", "")[:MAX_PLAN]
    view.tried = tuple(asked.getlist("try")[:MAX_TRIED])
    if mode and asked.get("at", game.state.when) == game.state.when:
        view.chosen_mode = cast(Mode, mode)
    if tab in (*TABS, *MELEE_TABS.values()) or (tab == "unit" and shown in game.units):
        view.tab = tab
    if attack := view.attack:
        page.tab = tab if tab in MATCHUP_TABS or tab in ADVICE_TABS else "odds"
        view.dice, view.under, page.pad = (asked.get(name, "")[:MAX_EDIT] for name in ("dice", "under", "pad"))
        view.current = min(asked.get("step", 0, type=int) % MAX_ATTACKERS, len(attack.steps) - 1)
    elif view.target:
        view.close_matchup()
    return view
