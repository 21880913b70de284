"""Looks up everything that a matchup names, and gives the two forces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from webapp.catalogue.catalogue import Catalogue, NotFound
from webapp.engine.edition import EDITIONS
from webapp.matchup import naming, units
from webapp.matchup.availability import Availability
from webapp.matchup.distance import facts_at_distance, settled
from webapp.matchup.errors import BadInput, Path
from webapp.matchup.facts import (
    SITUATIONS_OF,
    Claim,
    Facts,
    TableFact,
    fact_claim,
    rule_claim,
    stated_facts,
    unit_claims,
)
from webapp.matchup.manual import manual_actives
from webapp.matchup.model import ATTACHED, SIDES, Attacker, Defender, Matchup, Squad
from webapp.matchup.passengers import with_passengers
from webapp.rules.codex import Codex, Faction, Pick
from webapp.rules.names import slug
from webapp.rules.notation.states import ARMY_OF_STATE
from webapp.rules.resolve.context import AttackContext
from webapp.rules.resolve.force import Force, Setting
from webapp.rules.resolve.selection import Selection, UnitInArmy
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.unit import Unit

_SQUAD_FIELDS = ("size", "models_left", "living", "wounds_lost", "wargear", "starting_wargear", "profiles", *ATTACHED)


@dataclass(frozen=True, eq=False)
class ResolvedSide:
    """One side, with its unit and rules looked up in the catalogue."""

    name: str
    army: UnitInArmy
    picks: tuple[Pick, ...]
    off: frozenset[str]
    selection: Selection
    force: Force

    @cached_property
    def on(self) -> list[Pick]:
        """The picks that count."""
        return [pick for pick in self.picks if pick not in self.selection.refused]


@dataclass(frozen=True, eq=False)
class Setup:
    matchup: Matchup
    """In its shortest form: ids for names, and no default values."""
    setting: Setting
    sides: dict[str, ResolvedSide]
    """A side that is still empty is missing."""
    catalogue: Catalogue
    facts: Facts
    availability: Availability
    gave_way: tuple[str, ...] = ()
    """A sentence for each fact that contradicted another, and was switched off."""

    @property
    def complete(self) -> bool:
        return len(self.sides) == len(SIDES)

    @property
    def charges(self) -> bool:
        """Whether the answer includes a charge roll."""
        matchup = self.matchup
        return bool(self.setting.melee and matchup.exchange and matchup.exchange.charge and not matchup.focus)

    @property
    def title(self) -> str:
        return " vs ".join(resolved.army.unit.name for resolved in self.sides.values()) or "A new matchup"

    @cached_property
    def context(self) -> AttackContext:
        """Before any roll inside a rule. A side that is alone faces itself with no rules."""
        alone = Force(next(iter(self.sides.values())).force.unit)
        attacker, defender = (self.sides[name].force if name in self.sides else alone for name in SIDES)
        return AttackContext(self.setting, attacker, defender)

    def wounds_of(self, name: str) -> list[int]:
        """The Wounds of each of that side's model groups, once rules have changed them."""
        return self.context.sides[name == "attacker"].wounds


class _BuiltUnit(NamedTuple):
    """A unit, and the side's fields that describe it in their shortest form."""

    army: UnitInArmy
    fields: dict[str, object]


def setting_of(matchup: Matchup, circumstances: frozenset[str]) -> Setting:
    edition, choices = EDITIONS[matchup.edition], matchup.choices
    reduce = edition.reduces_devastating if choices.reduce_devastating is None else choices.reduce_devastating
    return Setting(
        edition=edition,
        melee=matchup.phase == "fight",
        circumstances=circumstances,
        best_order=choices.weapon_order == "best" and not matchup.attacker.order,
        lethal_hits=choices.lethal_hits,
        rerolls=choices.rerolls,
        precision=choices.precision,
        reduce_devastating=reduce,
        fixed_toughness=bool(choices.fixed_toughness) or not edition.batches,
        zero_damage_is_final=bool(choices.zero_damage_is_final),
        distance=matchup.distance if matchup.phase == "shooting" else None,
    )


def _unit_key(side: Attacker | Defender, setting: Setting) -> object:
    """A cache key: the fields of a side that decide its `UnitInArmy`."""
    squads = [
        each and (each.unit, *(str(getattr(each, field)) for field in _SQUAD_FIELDS if field not in ATTACHED))
        for each in (side, side.leader, side.support)
    ]
    rows, leadership = (side.weapons, side.leadership) if isinstance(side, Attacker) else (side.models, None)
    own = type(side), side.faction, side.detachments, side.keywords, leadership, str(getattr(side, "passengers", ()))
    return setting.edition.number, setting.melee, own, rows and (rows, side.rules, side.state), *squads


def _claims(setup: Setup, stated: frozenset[TableFact]) -> Iterator[Claim]:
    melee = setup.setting.melee
    yield from (fact_claim(fact, melee) for fact in stated)
    for name, resolved in setup.sides.items():
        yield from unit_claims(name, resolved.selection.side)
        yield from (rule_claim(name, pick, resolved.selection.side, melee) for pick in resolved.on)


class Preparer:
    """Remembers the sides that it has built, since a page's switches change one thing each. Use one per request."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.availability = catalogue, Availability()
        self._armies: dict[object, _BuiltUnit] = {}
        self._sides: dict[object, tuple[Attacker | Defender, ResolvedSide, Attacker | Defender]] = {}

    def prepare(self, matchup: Matchup) -> Setup:
        """Raises BadInput."""
        matchup, gave_way = settled(matchup)
        stated = stated_facts(matchup)
        setup = self._prepare(matchup, stated, Facts())
        facts = facts_at_distance(matchup, list(_claims(setup, stated)))
        if facts.on != stated or facts.gave_way:
            setup = self._prepare(setup.matchup, facts.on, facts)
        return replace(setup, facts=facts, gave_way=gave_way)

    def _prepare(self, matchup: Matchup, on: frozenset[TableFact], facts: Facts) -> Setup:
        setting = setting_of(matchup, frozenset(fact.name for fact in on if not fact.side))
        sides: dict[str, ResolvedSide] = {}
        said, seen = {}, setting
        situation = set(matchup.situation)
        for name in SIDES:
            side = matchup.side(name)
            situation.update(state for state in side.state if state in SITUATIONS_OF[name])
            if side.unit or side.plain:
                states, ruled_out = frozenset(fact.name for fact in on if fact.side == name), facts.ruled_out(name)
                key = states, ruled_out, matchup.edition, matchup.phase, "overwatch" in seen.circumstances
                if (id(side), key) not in self._sides:
                    resolved, shortest = self._resolve_side(name, side, states, seen, ruled_out)
                    self._sides[id(side), key] = self._sides[id(shortest), key] = side, resolved, shortest
                _, sides[name], said[name] = self._sides[id(side), key]
                if name == "attacker" and sides[name].selection.overwatch and not setting.melee:
                    # The attacker's stratagem takes the defender out of the Shooting phase too (07.02.01).
                    seen = replace(setting, circumstances=setting.circumstances | {"overwatch"})
            elif side.faction:
                self._named_faction(name, side)
        shortest_form = matchup.model_copy(update={**said, "situation": tuple(sorted(situation))})
        return Setup(shortest_form, setting, sides, self.catalogue, facts, self.availability)

    def _named_faction(self, name: str, side: Attacker | Defender) -> Faction | None:
        try:
            return self.catalogue.faction(side.faction) if side.faction else None
        except NotFound as error:
            raise BadInput((name, "faction"), str(error)) from None

    def _implied_faction(self, side: Attacker | Defender, edition: int) -> Faction | None:
        """Plain profiles are of the army that their state, detachment or rules belong to."""
        catalogue = self.catalogue
        found = [ARMY_OF_STATE[state] for state in side.state if state in ARMY_OF_STATE]
        for detachment in side.detachments:
            found += catalogue.factions_with_detachment(detachment, edition)
        sets = [
            catalogue.factions_with_rule(rule, edition)
            for rule in side.rules
            if not catalogue.codex(None, edition).named(rule)
        ]
        found += [faction for each in sorted(sets, key=len) for faction in each]
        return catalogue.factions[found[0]] if found else None

    def _build_unit(self, name: str, side: Attacker | Defender, setting: Setting) -> _BuiltUnit:
        catalogue, edition = self.catalogue, setting.edition.number
        faction = self._named_faction(name, side)
        fields: dict[str, object] = {}
        if side.plain:
            if given := [field for field in ("unit", "passengers", *_SQUAD_FIELDS) if getattr(side, field, None)]:
                raise BadInput((name, given[0]), f"“{given[0]}” is for a datasheet, and this side has plain profiles.")
            parts, model_groups = (
                units.from_weapons(side, setting.melee) if isinstance(side, Attacker) else units.from_models(side)
            )
            faction = faction or self._implied_faction(side, edition)
            gained = set(faction.keywords) if faction else set()
            fields["faction"] = faction and faction.id
        else:
            if given := [field for field in ("keywords", "leadership") if getattr(side, field, None)]:
                raise BadInput((name, given[0]), f"“{given[0]}” is for plain profiles, and this side has a datasheet.")
            sheet = units.find_datasheet(catalogue, side.unit or "", faction, edition, (name,))
            (parts, model_groups), fields = units.from_datasheets(catalogue, side, sheet, edition, (name,))
            chapters = [part.sheet.faction for part in parts if catalogue.factions[part.sheet.faction].parent]
            usual = catalogue.factions[chapters[0] if chapters else sheet.faction]
            faction = usual if faction is None or faction.id == usual.parent else faction
            gained = {faction.name} if faction.parent == sheet.faction else set()
            fields["faction"] = None if faction is usual else faction.id
            if isinstance(side, Attacker) and side.passengers:
                carrying = with_passengers(catalogue, (parts, model_groups), side.passengers, faction, edition)
                (parts, model_groups), fields["passengers"] = carrying
        codex = catalogue.codex(faction.id if faction else None, edition)
        detachments = tuple(
            dict.fromkeys(
                naming.find_detachment(catalogue, codex, each, edition, (name, "detachments", place))
                for place, each in enumerate(side.detachments)
            )
        )
        within = {*detachments, codex.faction.id if codex.faction else ""}
        gained.update(keyword for where, keyword in parts[0].sheet.gains if where in within)
        codices = {part: self._codex_of(part.sheet, codex, edition) for part in parts}
        unit = Unit(parts, model_groups, frozenset(map(slug, gained)))
        return _BuiltUnit(UnitInArmy(unit, codex, codices, detachments), {**fields, "detachments": detachments})

    def _codex_of(self, sheet: Datasheet, codex: Codex, edition: int) -> Codex:
        """The army's, unless the unit is an ally or the army has a different datasheet of that name."""
        army = codex.faction
        fielded = army and sheet.faction in (army.id, army.family)
        if not sheet.faction or (fielded and self.catalogue.units(edition).own_version(sheet.id, army) == sheet.id):
            return codex
        return self.catalogue.codex(sheet.faction, edition)

    def _army(self, name: str, side: Attacker | Defender, setting: Setting) -> _BuiltUnit:
        key = _unit_key(side, setting)
        if key not in self._armies:
            built = self._build_unit(name, side, setting)
            # However a unit is spelt, it is one value, so that what is worked out for it is shared.
            shortest = _unit_key(side.model_copy(update=built.fields), setting)
            self._armies[key] = self._armies.setdefault(shortest, built)
        return self._armies[key]

    def _resolve_side(
        self,
        name: str,
        side: Attacker | Defender,
        states: frozenset[str],
        setting: Setting,
        ruled_out: Sequence[tuple[Pick, str]],
    ) -> tuple[ResolvedSide, Attacker | Defender]:
        army, built = self._army(name, side, setting)
        fields = dict(built)

        def find(names: tuple[str, ...], *path: str) -> list[tuple[Path, Pick]]:
            found: list[tuple[Path, Pick]] = []
            for place, each in enumerate(names):
                at: Path = (name, *path, place)
                found.append((at, naming.find_rule(self.catalogue, army, each, setting.edition.number, at)))
            return found

        picks = find(side.rules, "rules")
        fields["rules"] = tuple(dict.fromkeys(pick.id for _, pick in picks))
        for role in ATTACHED:
            if isinstance(squad := fields.get(role), Squad):
                own = [(at, pick._replace(role=role)) for at, pick in find(getattr(side, role).rules, role, "rules")]
                fields[role] = squad.model_copy(update={"rules": tuple(dict.fromkeys(pick.id for _, pick in own))})
                picks += own
        naming.check_options(picks)
        off = frozenset(pick.rule.id for _, pick in find(side.rules_off, "rules_off"))
        fields["rules_off"] = tuple(sorted(off))
        fields["state"] = tuple(sorted(set(side.state).difference(SITUATIONS_OF[name])))
        fields["keywords"] = tuple(dict.fromkeys(filter(None, map(slug, side.keywords))))
        chosen = tuple({(pick.id, pick.role): pick for _, pick in picks}.values())
        selection = army.select(chosen, off, states, setting, ruled_out)
        actives = *selection.actives, *manual_actives(side)
        if isinstance(side, Attacker):
            fields["order"] = order = naming.find_weapons(army.unit, side.order, (name, "order"))
            fields["left_out"] = left_out = naming.find_weapons(army.unit, side.left_out, (name, "left_out"), actives)
            force = Force(army.unit, actives, states, weapon_order=order, left_out=left_out)
        else:
            fields["allocation"] = order = naming.find_models(army.unit, side.allocation, (name, "allocation"))
            force = Force(army.unit, actives, states, allocation=order)
        return ResolvedSide(name, army, chosen, off, selection, force), side.model_copy(update=fields)
