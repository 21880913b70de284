"""The switches of `/codex`: the detachments, the army-wide choices and the states."""

from collections.abc import Iterator
from typing import NamedTuple

from webapp.catalogue.catalogue import Catalogue
from webapp.engine.edition import EDITIONS
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.notation.effects import About
from webapp.rules.notation.states import ARMY_OF_STATE, ATTACKER_SITUATIONS, SITUATIONS, STATES
from webapp.rules.resolve.selection import is_switch
from webapp.views.codex_link import CodexLink

_USUAL = ("stationary", "half-range", "cover", "charged")
_DISTANCES = (6, 9, 12, 18, 24, 36)


class Flag(NamedTuple):
    key: str
    value: str
    label: str
    on: bool
    text: str = ""

    @property
    def edit(self) -> str:
        return f"{'off' if self.on else 'on'}:{self.key}={self.value}"


class Select(NamedTuple):
    id: str
    key: str
    label: str
    value: str
    options: list[tuple[str, str]]


class Choices:
    def __init__(self, catalogue: Catalogue, link: CodexLink) -> None:
        self._base, self._side = link.base, link.base.attacker
        self._codex = catalogue.codex(link.faction.id if link.faction else None, link.base.edition)
        rules = self._codex.of_groups((*self._side.detachments, "army"))
        current = (rule for rule in rules if rule.all_effects and not self._codex.is_retired(rule))
        self._rules = [rule for rule in current if rule.entry.kind in ("army", "detachment")]

    @property
    def detachments(self) -> Iterator[Select]:
        """An option's value is the whole list, with that one changed."""
        chosen, known = self._side.detachments, self._codex.detachments
        for place in range(min(len(chosen) + 1, max(len(chosen), EDITIONS[self._base.edition].detachments))):
            before, after = chosen[:place], chosen[place + 1 :]
            free = (each for each in known.values() if each.id not in (*before, *after))
            offered = [(each.id, each.name) for each in free if not each.mode or each.id in chosen]
            options = [(",".join(filter(None, (*before, key, *after))), name) for key, name in (("", "None"), *offered)]
            label = "Another detachment" if place else "Detachment"
            yield Select(f"detachment-{place}", "a.detachments", label, ",".join(chosen), options)

    @property
    def distance(self) -> Select:
        now = [] if self._base.distance is None else [self._base.distance]
        options = [("", "In range"), *((f"{each:g}", f"{each:g}″") for each in sorted({*_DISTANCES, *now}))]
        return Select("distance", "distance", "Distance", f"{now[0]:g}" if now else "", options)

    def _asked(self, own: bool) -> list[str]:
        """The states that the army's rules ask about, of its own unit or of the enemy."""
        facts = (fact for rule in self._rules for effect in rule.all_effects for fact in effect.facts)
        return [name for f in facts if f.name == "state" and (f.about is About.UNIT) == own for name in f.names]

    @property
    def states(self) -> list[Flag]:
        """The usual ones, those that the army's rules ask about, and any others that are on."""
        base, faction = self._base, self._codex.faction
        own = [*self._asked(True), *(name for name, army in ARMY_OF_STATE.items() if faction and army == faction.id)]
        usual = (name for name in _USUAL if name != "half-range" or base.distance is None)
        situation = (*usual, *(name for name in own if name in ATTACKER_SITUATIONS), *base.situation)
        flags = [Flag("situation", name, SITUATIONS[name], name in base.situation) for name in situation]
        for key, asked, side, prefix in (
            ("a.state", own, base.attacker, ""),
            ("d.state", self._asked(False), base.defender, "Target: "),
        ):
            names = (name for name in (*asked, *side.state) if name not in SITUATIONS)
            flags += [Flag(key, name, prefix + STATES[name], name in side.state) for name in names]
        return list(dict.fromkeys(flags))

    def _options(self, rule: Rule) -> list[Pick]:
        return [Pick(rule, option) for option in rule.entry.options]

    @property
    def one_of(self) -> Iterator[Select]:
        """The rules of which one option holds at a time. An option's value is the whole list of rules."""
        on = self._side.rules
        for rule in (rule for rule in self._rules if rule.entry.options and rule.entry.pick == 1):
            picks = self._options(rule)
            others = [each for each in on if each not in (pick.id for pick in picks)]
            options = [(",".join(on if pick.id in on else (*others, pick.id)), pick.option) for pick in picks]
            yield Select(rule.id, "a.rules", rule.name, ",".join(on), [(",".join(others), "None"), *options])

    @property
    def rules(self) -> list[Flag]:
        """The other army-wide switches, and whatever else the attacker came with."""
        on, picks, shown = self._side.rules, [], set[str]()
        for rule in self._rules:
            if rule.entry.options and rule.entry.pick == 1:
                shown.update(pick.id for pick in self._options(rule))
            else:
                picks += self._options(rule) or [Pick(rule)] * is_switch(rule)
        picks += [pick for each in on if each not in shown for pick in self._codex.named(each)[:1]]
        flags = (Flag("a.rules", pick.id, pick.label, pick.id in on, pick.rule.description) for pick in picks)
        return list(dict.fromkeys(flags))

    @property
    def summary(self) -> str:
        """All that is on."""
        names = [self._codex.detachments[each].name for each in self._side.detachments]
        names += [pick.option or pick.label for each in self._side.rules for pick in self._codex.named(each)[:1]]
        names += [flag.label for flag in self.states if flag.on]
        return ", ".join(names + [f"at {self.distance.value}″"] * bool(self.distance.value)) or "none"
