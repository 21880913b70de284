"""The rules and situations that are worth a switch in a matchup."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from webapp.matchup.distance import newest_wins, reach, replaced_switches, ruled_out
from webapp.matchup.facts import CHARGED, Claim, TableFact, with_facts, without
from webapp.matchup.model import ATTACHED, SIDES, Matchup
from webapp.matchup.setup import ResolvedSide, Setup
from webapp.rules.book import Rule
from webapp.rules.codex import Pick
from webapp.rules.names import rule_slug
from webapp.rules.not_modelled import Role, could_change
from webapp.rules.notation.effects import About, Change, Effect, Fact
from webapp.rules.notation.states import CIRCUMSTANCES, STATES
from webapp.rules.resolve.selection import HeldRule, is_switch
from webapp.rules.resolve.unit_facts import narrow
from webapp.rules.units.datasheet import Profile

Section = Literal["stratagem", "ability", "enhancement", "support"]

_CORE_STATES = frozenset({"cover", "charged", "stationary", "battle-shocked"})


class Offer(NamedTuple):
    pick: Pick
    section: Section
    on: bool

    @property
    def cp(self) -> int:
        return self.pick.rule.entry.cp

    @property
    def effects(self) -> tuple[Effect, ...]:
        """The effects that switching it on adds."""
        rule, option = self.pick.rule, self.pick.option
        return (*(rule.effects if is_switch(rule) else ()), *(rule.options[option] if option else ()))


class Situation(NamedTuple):
    """A fact that has a switch."""

    fact: TableFact
    reasons: tuple[Claim, ...]
    """The switches that make it so: its own, and those that imply it."""
    asked: bool
    """Whether some rule or weapon in play depends on it."""

    @property
    def on(self) -> bool:
        return bool(self.reasons)

    @property
    def implied_by(self) -> str:
        """Empty if the player has stated it."""
        stated = any(claim.fact == self.fact for claim in self.reasons)
        return "" if stated else ", ".join(claim.label for claim in self.reasons)


def _in_phase(effect: Effect, melee: bool) -> bool:
    def judge(fact: Fact) -> bool | None:
        return melee == (fact.name == "melee") if fact.name in ("melee", "ranged") else None

    return narrow(effect.conditions, judge) is not None


def _matters(change: Change, attackers: bool, melee: bool) -> bool:
    """For a change to a unit as a whole, whether it can alter attacks with no other rule's help."""
    if change.stat == "wounds":
        return attackers == change.on_enemy
    if change.stat == "overwatch":
        return attackers and not melee
    return change.verb == "state" and change.stat in _CORE_STATES


def acts(effect: Effect, attackers: bool, melee: bool) -> bool:
    changes = effect.attacking if attackers else effect.defending
    useful = [change for change in changes if not (melee and change.stat + change.verb in ("cover", "stealth"))]
    unit_changes = any(_matters(change, attackers, melee) for change in effect.unit_changes)
    return bool(useful or unit_changes) and _in_phase(effect, melee)


def _usable(setup: Setup, resolved: ResolvedSide) -> Iterator[HeldRule]:
    army, selection = resolved.army, resolved.selection
    own = {held.rule.slug for held in army.offered if held.part and held.rule.entry.support}
    has = partial(setup.availability.has, resolved.name)
    lent = {r.slug + r.description: r for r in reversed(army.codex.lent) if r.slug not in own and has(r)}
    for held in (*army.offered, *map(HeldRule, reversed(lent.values()))):
        rule = held.rule
        if not (held.part or has(rule)):
            continue
        bearers = army.bearers(rule, selection.side) if rule.entry.kind == "enhancement" else []
        for each in [HeldRule(rule, part) for part in bearers] or [held]:
            if not army.refusal(each, selection.side, setup.setting, selection.overwatch):
                yield each


def _own_choice(rule: Rule) -> bool:
    """Whether the unit itself decides to use the rule, which it then must be placed to do."""
    return is_switch(rule) and rule.entry.kind != "enhancement" and not rule.entry.support


def out_of_reach(setup: Setup, side: str) -> list[Rule]:
    """The rules that are off, and that the side would be offered from nearer."""
    resolved, inches, attackers = setup.sides[side], setup.setting.distance, side == "attacker"
    if inches is None:
        return []
    far = dict.fromkeys(rule for rule, _ in _usable(setup, resolved) if _own_choice(rule) and reach(rule) < inches)
    return [
        rule
        for rule in far
        if any(acts(effect, attackers, False) for effect in rule.all_effects)
        if not ruled_out(rule, setup.context, attackers, by_distance=False)
        if all(pick.rule is not rule for pick in resolved.picks)
    ]


def _section(rule: Rule, own: bool) -> Section:
    if rule.entry.kind == "stratagem":
        return "stratagem"
    if rule.entry.support and not own and rule.entry.kind not in ("army", "detachment"):
        return "support"
    if rule.entry.support and rule.entry.optional and not own:
        return "support"
    return "enhancement" if rule.entry.kind == "enhancement" else "ability"


def offers(setup: Setup, side: str) -> list[Offer]:
    """What that side can switch in this phase, and whatever else it has on."""
    resolved, attackers, melee = setup.sides[side], side == "attacker", setup.setting.melee
    usable = list(_usable(setup, resolved))
    acting = {e for held in usable for e in held.rule.all_effects if acts(e, attackers, melee)}
    facts = [fact for effect in acting for fact in effect.facts]
    asked = {name for fact in facts for name in (*fact.names, *(word for each in fact.keywords for word in each))}
    asked.update({"leadership"} if any(fact.name == "test" for fact in facts) else ())

    def bears(name: str, effects: Iterable[Effect]) -> bool:
        return name in asked or any(
            e in acting or any(change.stat in asked for change in e.unit_changes) for e in effects
        )

    def wanted(name: str, effects: tuple[Effect, ...]) -> bool:
        activated = (
            pick for effect in effects for each in effect.activates for pick in resolved.army.codex.named(each)
        )
        return bears(name, effects) or any(
            bears(rule_slug(option or rule.name), rule.options[option] if option else rule.effects)
            for rule, option, _ in activated
        )

    on = {(pick.id, pick.role): pick for pick in resolved.picks}
    always_on = {held.rule.id for held in resolved.selection.always_on}
    found: dict[tuple[str, str], Offer] = {}
    for rule, part in usable:
        if _own_choice(rule) and ruled_out(rule, setup.context, attackers):
            continue
        role = part.role if part and part.role in ATTACHED and rule.entry.kind == "enhancement" else ""
        picks = [Pick(rule, name, role) for name, lines in rule.options.items() if wanted(rule_slug(name), lines)]
        unwritten = rule.status == "not_modelled" and not rule.all_effects and not rule.datasheets
        unwritten = unwritten and Role(attackers, melee) in could_change(rule.entry.not_modelled)
        alone = wanted(rule.slug, rule.effects) and (rule.effects or not picks)
        if rule.id not in always_on and rule.status != "no_effect" and (alone or unwritten):
            picks.insert(0, Pick(rule, "", role))
        for pick in picks:
            key = (pick.id, role) if (pick.id, role) in on or (pick.id, "") in found else (pick.id, "")
            chosen = on.get(key)
            found.setdefault(
                key if chosen else (pick.id, role), Offer(chosen or pick, _section(rule, bool(part)), bool(chosen))
            )
    for key, pick in on.items():
        found.setdefault(key, Offer(pick, _section(pick.rule, not pick.rule.entry.support), True))
    return list(found.values())


def _profiles(setup: Setup) -> Iterator[Profile]:
    """Those that the attacker carries for this phase."""
    for model_group in setup.sides["attacker"].army.unit.model_groups:
        for weapon in filter(None, map(model_group.part.sheet.weapon_by_id.get, model_group.wargear)):
            yield from (profile for profile in weapon.profiles if profile.melee == setup.setting.melee)


def idle_stratagems(setup: Setup, side: str) -> list[Rule]:
    """Those of the side's detachments that the unit may use now, and that do not bear on damage."""
    army, selection = setup.sides[side].army, setup.sides[side].selection
    return [
        rule
        for rule in army.codex.of_groups((*army.detachments, "army"))
        if rule.entry.kind == "stratagem" and rule.status == "no_effect" and not rule.entry.retired
        if not army.refusal(HeldRule(rule), selection.side, setup.setting, selection.overwatch)
    ]


def stratagems_elsewhere(setup: Setup, side: str) -> list[Rule]:
    """Until a side has a detachment: the stratagems that the unit could use in any, by name."""
    resolved, attackers, melee = setup.sides[side], side == "attacker", setup.setting.melee
    army, selection = resolved.army, resolved.selection
    usual = (key for key, detachment in army.codex.detachments.items() if not detachment.mode)
    found = (
        rule
        for rule in army.codex.of_groups(() if army.detachments else usual)
        if rule.entry.kind == "stratagem" and any(acts(effect, attackers, melee) for effect in rule.all_effects)
        if not army.refusal(HeldRule(rule), selection.side, setup.setting, selection.overwatch)
        if not rule.entry.retired and all(pick.rule is not rule for pick in resolved.picks)
    )
    return sorted(found, key=lambda rule: rule.name)


def flip(matchup: Matchup, side: str, offer: Offer) -> Matchup:
    """`matchup` must be a `Setup.matchup`. Turning an option on turns off as many others as its rule requires."""
    pick, whole = offer.pick, matchup.side(side)
    squad = getattr(whole, pick.role) if pick.role else whole
    rules = [name for name in squad.rules if name != pick.id]
    if not offer.on:
        rivals = [name for name in rules if pick.option and name.startswith(f"{pick.rule.id}/")]
        rules = [*(name for name in rules if name not in pick.rule.displaced_options(rivals)), pick.id]
    if pick.role:
        return matchup.with_side(side, **{pick.role: squad.model_copy(update={"rules": tuple(rules)})})
    return matchup.with_side(side, rules=tuple(rules))


_ASKED_BY_ABILITY = {
    "rapid-fire": ("half-range",),
    "melta": ("half-range",),
    "heavy": ("stationary",),
    "lance": ("charged",),
    "indirect-fire": ("indirect", "indirect-spotted"),
}


def _asked(setup: Setup) -> Iterator[tuple[str, str]]:
    """(side, name) for each state, and ("", name) for each circumstance, that something in play depends on."""
    melee = setup.setting.melee
    abilities = {ability.name for profile in _profiles(setup) for ability in profile.abilities}
    for side, enemy in zip(SIDES, reversed(SIDES), strict=True):
        for effect in (effect for active in setup.sides[side].force.actives for effect in active.effects):
            if not acts(effect, side == "attacker", melee):
                continue
            abilities.update(change.stat for change in effect.attacking if change.ability and side == "attacker")
            for fact in effect.facts:
                if fact.name == "state":
                    yield side if fact.about is About.UNIT else enemy, fact.names[0]
                elif fact.name == "circumstance" and (not melee or fact.names[0] == "closest"):
                    yield "", fact.names[0]
    for name in (name for ability in abilities for name in _ASKED_BY_ABILITY.get(ability, ())):
        yield "attacker" if name in STATES else "", name
    yield CHARGED if melee else ("defender", "cover")


def situations(setup: Setup) -> list[Situation]:
    """Those that are on or asked about, and those that bear on any shooting."""
    facts, edition = setup.facts, setup.setting.edition
    asked = set(_asked(setup))
    if not edition.indirect_floors[0] > edition.indirect_floors[1]:
        asked.discard(("", "indirect-spotted"))
    general = {("attacker", "engaged"), ("attacker", "advanced"), ("", "plunging-fire"), ("", "target-engaged")}
    if ("attacker", "engaged") in facts.on:
        general.add(("", "engaged-elsewhere"))
    if edition.heavy_allows_short_move and ("attacker", "stationary") in asked:
        general.add(("", "steady"))
    if setup.matchup.distance is not None:
        asked -= {("", name) for name in replaced_switches(setup.matchup)}
    # An implied fact is shown only if it is asked about or general, as any other is.
    shown = {*asked, *(claim.fact for claim in facts.standing), *(() if setup.setting.melee else general)}
    every = (("defender", STATES), ("", CIRCUMSTANCES), ("attacker", STATES))
    found = (TableFact(side, name) for side, names in every for name in names if (side, name) in shown)
    return [Situation(fact, facts.reasons_for(fact), fact in asked) for fact in found if fact not in facts.fixed]


def flip_situation(matchup: Matchup, situation: Situation) -> Matchup:
    """Turning a fact off turns off whatever implies it."""
    flipped = without(matchup, situation.reasons) if situation.on else with_facts(matchup, [situation.fact])
    return newest_wins(matchup, flipped).matchup
