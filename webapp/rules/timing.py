"""When a rule can be used, how often, and how long it then holds."""

from typing import NamedTuple

from webapp.rules.book import Rule
from webapp.rules.notation.timing_fields import TURN_PHASES, Limit, Turn, Until, Window, parse_limits, parse_windows

STRATAGEM_LIMIT = Limit(1, "phase", "army")
"""A player may use each stratagem once per phase (15.01)."""


class Moment(NamedTuple):
    """A phase of a game. Later moments compare greater."""

    round: int
    turn: int
    """0 for the round's first turn and 1 for its second, whoever takes them."""
    phase: int
    """A place in TURN_PHASES."""

    def period(self, limit: Limit) -> tuple[int, ...]:
        """Equal for two moments whose uses count toward the same limit."""
        return self[: ("battle", "round", "turn", "phase").index(limit.period)]


class Timing(NamedTuple):
    until: Until
    limits: tuple[Limit, ...]
    """All of them apply."""
    windows: tuple[Window, ...]
    asked: str
    """When a game asks for this choice: at the start of the "battle" or the "round", in the owner's "command" phase,
    or never."""
    marks: bool
    """Whether it picks out an enemy unit, and holds only for attacks on or by that unit."""

    def usable(self, phase: str, own_turn: bool) -> bool:
        """Whether it can be used in that phase. The start of a round or the battle counts as a Command phase."""
        turns = ("either", "own" if own_turn else "opponent")
        phases = (phase, "any", *(("round", "battle") if phase == "command" else ()))
        return any(window.phase in phases and window.turn in turns for window in self.windows)

    def ends(self, used: Moment, owners_turn: int) -> Moment | None:
        """The first moment at which it no longer holds, or None if it holds for the battle.

        `owners_turn` is the `Moment.turn` that its owner takes. An activation ends with its phase at the latest.
        """
        if self.until == "battle":
            return None
        if self.until == "round":
            return Moment(used.round + 1, 0, 0)
        if self.until in ("activation", "phase") and used.phase + 1 < len(TURN_PHASES):
            return used._replace(phase=used.phase + 1)
        if self.until in ("activation", "phase", "turn"):
            return _next_turn(used)
        phase = 0 if self.until == "end of next turn" else TURN_PHASES.index(self.until.removeprefix("next "))
        start = Moment(used.round, owners_turn, phase)
        start = start if start > used else start._replace(round=used.round + 1)
        return _next_turn(start) if self.until == "end of next turn" else start


def _next_turn(moment: Moment) -> Moment:
    return Moment(moment.round + moment.turn, 1 - moment.turn, 0)


def default_windows(rule: Rule) -> tuple[Window, ...]:
    """Its phases: in the owner's turn, or the opponent's if it only defends. Both players act in the Fight phase."""
    effects = rule.all_effects
    turn: Turn = "opponent" if effects and all(e.defending and not e.attacking for e in effects) else "own"
    phases = [phase for phase in TURN_PHASES if phase in rule.phases]
    turns: dict[str, Turn] = {"command": "own", "movement": "own", "fight": "either"}
    return tuple(Window(phase, turns.get(phase, turn)) for phase in phases) or (Window("any"),)


def default_until(rule: Rule, windows: tuple[Window, ...]) -> Until:
    """A choice holds until it is next made, and anything else for the phase."""
    by_start: dict[str, Until] = {"battle": "battle", "round": "round", "command": "next command"}
    if len(windows) == 1 and windows[0].phase in by_start:
        return by_start[windows[0].phase]
    if rule.entry.kind == "enhancement" and not (rule.options or rule.entry.limit or rule.entry.used):
        return "battle"
    return "turn" if rule.entry.lasts or rule.phases in ({"movement"}, {"charge"}) else "phase"


def timing_of(rule: Rule) -> Timing:
    """For a rule that is always on but has options, this is the timing of the options."""
    entry = rule.entry
    windows, limits = parse_windows(entry.used) or default_windows(rule), parse_limits(entry.limit)
    if entry.kind == "stratagem":
        if not any(limit.scope == "army" for limit in limits):
            limits = (STRATAGEM_LIMIT, *limits)
        asked = ""
    else:
        starts = (w.phase for w in windows if w.phase in ("battle", "round", "command") and w.turn != "opponent")
        asked = next(starts, "")
    return Timing(entry.until or default_until(rule, windows), limits, windows, asked, entry.marks)
