"""When a rule can be used, how often, and how long it then holds."""

from typing import NamedTuple

from webapp.rules.book import Rule
from webapp.rules.notation.timing_fields import TURN_PHASES, Limit, Turn, Until, Window, parse_limits, parse_windows

STRATAGEM_LIMIT = Limit(1, "phase", "army")
"""A player may use each stratagem once per phase (15.01)."""
ANY_TIME = (Window("any"),)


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
    rounds: tuple[int, ...] = ()
    """The only battle rounds in which it can be used, or is asked for. Empty for all."""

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
            return next_turn(used)
        if self.until == "end of next turn":
            return next_turn(next_turn(used))
        whole_turn = self.until == "end of own next turn"
        phase = 0 if whole_turn else TURN_PHASES.index(self.until.split()[-1])
        start = Moment(used.round, 1 - owners_turn if "opponent" in self.until else owners_turn, phase)
        start = start if start > used else start._replace(round=used.round + 1)
        return next_turn(start) if whole_turn else start


def next_turn(moment: Moment) -> Moment:
    return Moment(moment.round + moment.turn, 1 - moment.turn, 0)


def default_windows(rule: Rule) -> tuple[Window, ...]:
    """Its phases: in the owner's turn, or the opponent's if it only defends. Both players act in the Fight phase."""
    effects = rule.all_effects
    turn: Turn = "opponent" if effects and all(e.defending and not e.attacking for e in effects) else "own"
    phases = [phase for phase in TURN_PHASES if phase in rule.phases]
    turns: dict[str, Turn] = {"command": "own", "movement": "own", "fight": "either"}
    return tuple(Window(phase, turns.get(phase, turn)) for phase in phases) or ANY_TIME


def default_until(rule: Rule, windows: tuple[Window, ...], limited: bool) -> Until:
    """A choice holds until it is next made, a rule that is used for its phase (01.02.02), and a fact for the turn."""
    by_start: dict[str, Until] = {"battle": "battle", "round": "round", "command": "next command"}
    if len(windows) == 1 and windows[0].phase in by_start and windows[0].turn != "opponent":
        return by_start[windows[0].phase]
    if rule.entry.kind != "stratagem" and windows == ANY_TIME and not limited:
        return "turn" if is_timed(rule) else "battle"
    # What changes attacks in these phases would be over before any is made.
    early = rule.all_effects and all(window.phase in ("movement", "charge") for window in windows)
    return "turn" if rule.entry.lasts or early else "phase"


def is_timed(rule: Rule) -> bool:
    """Whether a player turns it or its options on during a game. Other enhancements come with the army list."""
    entry = rule.entry
    lent = entry.kind == "enhancement" and entry.support
    return entry.kind == "stratagem" or entry.optional or lent or bool(entry.options or entry.limit or entry.until)


def _asked(rule: Rule, windows: tuple[Window, ...]) -> str:
    """A rule that reaches only some units is left for the player to bring up, unless it marks an enemy."""
    entry = rule.entry
    for_all = entry.kind in ("army", "detachment") and not entry.support
    menu = entry.kind == "ability" and len(entry.options) > 1 and not entry.support
    if entry.kind == "stratagem" or not entry.asked or not (for_all or menu or entry.marks or entry.option_marks):
        return ""
    return next((w.phase for w in windows if w.phase in ("battle", "round", "command") and w.turn != "opponent"), "")


def timing_of(rule: Rule, option: str = "") -> Timing:
    """For a rule that is always on but has options, this is the timing of the options.

    Only `marks` depends on the option.
    """
    entry = rule.entry
    windows, limits = parse_windows(entry.used) or default_windows(rule), parse_limits(entry.limit)
    until = entry.until or default_until(rule, windows, bool(limits))
    if entry.kind == "stratagem" and not any(limit.scope == "army" for limit in limits):
        limits = (STRATAGEM_LIMIT, *limits)
    marks = entry.marks or option in entry.option_marks
    return Timing(until, limits, windows, _asked(rule, windows), marks, tuple(entry.rounds))
