"""Everything that a matchup's figure rests on, in words. A test fails if a field of `Matchup` is missing here."""

from collections.abc import Iterable, Iterator, Mapping

from webapp.exchange.solving import Exchange
from webapp.matchup.facts import TableFact, worth_stating
from webapp.matchup.figures import percent
from webapp.matchup.manual import OWN_RULE, manual_actives
from webapp.matchup.model import Attacker, Choices, Defender, PlainModel, PlainWeapon
from webapp.matchup.naming import weapon_names
from webapp.matchup.offers import acts, situations
from webapp.matchup.report import Report, role_of
from webapp.matchup.setup import Setup
from webapp.matchup.units import equipped
from webapp.rules.names import slug
from webapp.rules.notation.description import describe
from webapp.rules.notation.states import CIRCUMSTANCES, STATES
from webapp.rules.units.loadout import wargear_counts
from webapp.rules.units.ordering import group_name
from webapp.rules.units.unit import Part, Unit

_CHOICES: dict[tuple[str, object], str] = {
    ("weapon_order", "listed"): "weapons in the order listed",
    ("lethal_hits", "always"): "Lethal Hits always used",
    ("lethal_hits", "never"): "Lethal Hits never used",
    ("rerolls", "non-critical"): "re-rolls fish for criticals",
    ("rerolls", "best"): "re-rolls fish for criticals when that is better",
    ("precision", False): "Precision not used",
    ("reduce_devastating", True): "ruling: damage reduction applies to Devastating Wounds",
    ("reduce_devastating", False): "ruling: damage reduction on allocation spares Devastating Wounds",
    ("fixed_toughness", True): "ruling: Toughness stays until the unit has finished",
    ("fixed_toughness", False): "ruling: Toughness changes between weapons",
    ("zero_damage_is_final", True): "ruling: Damage set to 0 stays 0",
    ("zero_damage_is_final", False): "ruling: Melta adds to Damage set to 0",
}
_SHOOTING_ONLY = {"cover", *CIRCUMSTANCES} - {"overwatch"}


def _counted(names: Mapping[str, str], counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {names.get(item, item)}" for item, count in counts.items())


def _typed_weapon(weapon: PlainWeapon) -> str:
    skill = f"hits on {weapon.skill}+" if weapon.skill else "hits automatically"
    numbers = f"Attacks {weapon.attacks}", skill, f"Strength {weapon.strength}", f"AP {weapon.ap}"
    return f"{weapon.count} × ({', '.join((*numbers, f'Damage {weapon.damage}', *weapon.abilities))})"


def _typed_model(model: PlainModel) -> str:
    parts = {
        "Character": model.character,
        f"T{model.toughness}": True,
        f"{model.save}+ save" if model.save < 7 else "no save": True,
        f"{model.invuln}+ invulnerable": (model.invuln or 7) < 7,
        f"W{model.wounds}": True,
        f"Feel No Pain {model.feel_no_pain}+": (model.feel_no_pain or 7) < 7,
        f"Leadership {model.leadership}+": model.leadership,
        f"one has lost {_wounds(model.wounds_lost)}": model.wounds_lost,
    }
    return f"{model.count} × ({', '.join(words for words, holds in parts.items() if holds)})"


def _wounds(count: int) -> str:
    return f"{count} wound{'s' * (count != 1)}"


def _typed(side: Attacker | Defender) -> Iterator[str]:
    if isinstance(side, Attacker):
        yield from map(_typed_weapon, side.weapons)
        if side.leadership:
            yield f"Leadership {side.leadership}+"
    else:
        yield from map(_typed_model, side.models)
    if side.keywords:
        yield ", ".join(keyword.replace("-", " ").title() for keyword in side.keywords)


def _part(setup: Setup, name: str, part: Part) -> Iterator[str]:
    """One datasheet's size, losses, wargear and weapon profiles."""
    unit, sheet, side = setup.sides[name].army.unit, part.sheet, setup.matchup.side(name)
    squad = side if part.role == "unit" else getattr(side, part.role)
    left = squad.models_left or part.size
    if left < part.size:
        living = (f"{count or 'no'} {sheet.model_names[kind]}" for kind, count in (squad.living or {}).items())
        yield f"{left} of {part.size} models left" + f" ({', '.join(living)})" * bool(squad.living)
    elif part.size > 1 or len(sheet.sizes) > 1:
        yield f"{part.size} model{'s' * (part.size > 1)}"
    for group, wounds in zip(unit.model_groups, setup.wounds_of(name), strict=True):
        if group.part is part and group.lost:
            yield f"{'one has ' * (left > 1)}{wounds - group.lost} of {wounds} wounds left"
    if squad.wargear is not None or squad.starting_wargear is not None:
        usual = wargear_counts(equipped(sheet, part.size, left, None, squad.living))
        held = wargear_counts(unit.models_of(part))
        lent = held.keys() - setup.catalogue.datasheet(sheet.id, setup.matchup.edition).wargear_names.keys()
        gained = _counted(sheet.wargear_names, {item: n for item, n in (held - usual).items() if item not in lent})
        lost = _counted(sheet.wargear_names, usual - held)
        if gained or lost:
            yield (
                f"{gained} in place of {lost}" if gained and lost else f"with {gained}" if gained else f"without {lost}"
            )
    for weapon in sheet.weapons:
        yield from (f"{weapon.name}: {p.name}" for p in weapon.profiles if slug(p.name) == part.profiles.get(weapon.id))


def _datasheets(setup: Setup, name: str) -> Iterator[str]:
    for part in setup.sides[name].army.unit.parts:
        words = list(_part(setup, name, part))
        if part.role == "unit":
            yield from words
        elif words:
            yield f"{part.sheet.title}: {', '.join(words)}"


def _orders(setup: Setup, side: Attacker | Defender, unit: Unit) -> Iterator[str]:
    if isinstance(side, Defender):
        models = {slug(group_name(group)): group_name(group) for group in unit.model_groups}
        if side.allocation:
            yield f"wounds go first to {', then '.join(models[each] for each in side.allocation)}"
        return
    for passenger in side.passengers:
        sheet = setup.catalogue.datasheet(passenger.unit, setup.matchup.edition)
        yield f"{sheet.title} inside, firing {_counted(sheet.wargear_names, passenger.weapons or {}) or 'nothing'}"
    weapons = weapon_names(unit, setup.sides["attacker"].force.actives)
    if side.left_out:
        yield f"not using {', '.join(weapons[each] for each in side.left_out)}"
    if side.order:
        yield f"first {', then '.join(weapons[each] for each in side.order)}"


def _rules(report: Report, name: str, exchange: Exchange | None) -> Iterator[str]:
    """The ticked rules that act for this side in this phase, and those that are always on and took part."""
    resolved, side = report.setup.sides[name], report.setup.matchup.side(name)
    applied = {note.name for note in (*report.applied, *(exchange.applied if exchange else ())) if note.side == name}
    role = role_of(report.setup, resolved)
    ticked = [
        pick
        for pick in resolved.on
        if exchange or applied & {pick.label, pick.rule.name} or any(acts(e, *role) for e in pick.rule.all_effects)
    ]
    bearers = {part.role: f" on {part.sheet.title}" for part in resolved.army.unit.parts[1:]}
    named = {label for pick in ticked for label in (pick.label, pick.rule.name)}
    for pick in ticked:
        if pick.option or not any(other.option for other in ticked if other.rule is pick.rule):
            cost = f" ({pick.rule.entry.cp} CP)" if pick.rule.entry.cp else ""
            yield f"{pick.label}{bearers.get(pick.role, '')}{cost}"
    yield from (active.label for active in resolved.selection.actives if active.label in applied - named)
    yield from (f"ignoring {held.rule.name}" for held in resolved.selection.always_on if held.rule.id in resolved.off)
    for active in manual_actives(side):
        own = active.label == OWN_RULE
        yield f"own rule: {' '.join(map(describe, active.effects)).rstrip('.')}" if own else active.label


def _facts(setup: Setup, side: str) -> Iterable[TableFact]:
    """One side's states or, with no side, the circumstances. A fight leaves out those that only shooting reads."""
    facts = [fact for fact in worth_stating(setup.facts.on) if fact.side == side]
    if not setup.setting.melee:
        return facts
    asked = {each.fact for each in situations(setup) if each.asked}
    return (fact for fact in facts if fact in asked or not (fact.in_situation and fact.name in _SHOOTING_ONLY))


def _why_no_attacks(report: Report) -> list[str]:
    return [f"{name} not used: {reason}" for name, reason in report.result.unused] or ["no weapon for this phase"]


def of_side(report: Report, name: str, exchange: Exchange | None = None) -> list[str]:
    setup = report.setup
    side, army = setup.matchup.side(name), setup.sides[name].army
    faction = [army.codex.faction.name] if side.faction and army.codex.faction else []
    return [
        *(_typed(side) if side.plain else _datasheets(setup, name)),
        *_orders(setup, side, army.unit),
        *faction,
        *(army.codex.detachments[each].name for each in army.detachments),
        *(STATES[fact.name] for fact in _facts(setup, name)),
        *dict.fromkeys(_rules(report, name, exchange)),
        *([] if name == "defender" or report.result.rows else _why_no_attacks(report)),
    ]


def of_attack(setup: Setup) -> list[str]:
    """The phase, the distance, the circumstances and the players' choices."""
    matchup, inches = setup.matchup, setup.setting.distance
    phase = "Fight phase" if setup.setting.melee else "Shooting" if inches is None else f"Shooting at {inches:g}″"
    unmeasured = inches is None and not setup.setting.melee and not matchup.attacker.plain
    chosen = ((field, getattr(matchup.choices, field)) for field in Choices.model_fields)
    return [
        phase + ", every weapon in range" * unmeasured,
        *(fact.label for fact in _facts(setup, "")),
        *(_CHOICES[field, value] for field, value in chosen if value != Choices.model_fields[field].default),
    ]


def of_exchange(exchange: Exchange) -> Iterator[str]:
    options, charge = exchange.options, exchange.ending.charge
    yield "the whole exchange"
    if charge:
        modifier = f" with {options.charge_modifier:+} to the roll" * bool(options.charge_modifier)
        yield f"charging {options.charge}″{modifier}, made {percent(charge.chance)} of the time"
    if options.first and exchange.timeline.melee:
        yield f"the {options.first} strikes first"
