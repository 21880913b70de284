"""How many attacks a weapon makes (04.03), and what they need to hit (05.01)."""

from webapp.engine.attacks import AUTOMATIC, NEVER, Amount, Roll
from webapp.engine.dice import Dice
from webapp.engine.modifiers import amount, bounded_skill, capped, thresholds
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.weapon import ArmedWeapon

BIG = frozenset({"monster", "vehicle"})


def attacks(armed: ArmedWeapon, changes: AttackChanges) -> Amount:
    context, abilities = armed.context, armed.abilities
    edition = context.setting.edition
    rapid = abilities.get("rapid-fire") if armed.half_range else None
    added = (rapid,) if rapid and edition.bonus_dice_modify_attacks else ()
    bonus = [] if added else [rapid]
    if blast := abilities.get("blast"):
        models = changes.lowest("blast-models", "", context.defender.unit.models)
        bonus.append(Dice.flat(models // 5 * (blast.bonus if edition.has_cleave else 1)))
    if (cleave := abilities.get("cleave")) and edition.has_cleave:
        bonus.append(Dice.flat(context.defender.unit.models // 5 * cleave.bonus))
    extra = tuple(dice for dice in bonus if dice and dice.most)
    modifying = changes
    if edition.extra_attacks_resist_modifiers and "extra-attacks" in abilities:
        modifying = AttackChanges(modifier for modifier in changes if "name" in modifier.effect.fact_names)
    rolled = amount(edition, armed.profile.attacks, modifying.modifiers("attacks", added), extra)
    return with_rerolls(rolled, changes, "attacks")


def with_rerolls(rolled: Amount, changes: AttackChanges, stat: str) -> Amount:
    if not rolled.dice.number:
        return rolled
    allowed = not changes.get("no-reroll", stat)
    reroll = max(changes.numbers("reroll", stat), default=0) if allowed else 0
    return rolled._replace(reroll=reroll, once_only=changes.once_only(stat, allowed))


def _engaged_penalties(armed: ArmedWeapon) -> list[int]:
    """10.06 and 17.03."""
    context = armed.context
    circumstances, lenient = context.circumstances, not context.setting.edition.engaged_guns_need_own_target
    engaged = "engaged" in context.attacker.states
    fighting_target = engaged and "engaged-elsewhere" not in circumstances
    if armed.profile.melee or (armed.sidearm and (fighting_target or lenient)):
        return []
    penalties = [-1] if engaged and not armed.changes.get("no-penalty", "engaged") else []
    if (fighting_target or "target-engaged" in circumstances) and BIG & context.defender.unit_keywords:
        penalties.append(-1)
    return penalties


def _heavy(armed: ArmedWeapon) -> bool:
    """24.16."""
    context = armed.context
    stationary = "stationary" in context.attacker.states
    if "heavy" not in armed.abilities or armed.profile.melee:
        return False
    if not context.setting.edition.heavy_allows_short_move:
        return stationary
    return (stationary or "steady" in context.circumstances) and context.attacker.states.isdisjoint(
        ("engaged", "arrived")
    )


def _ignoring(armed: ArmedWeapon) -> bool:
    return armed.context.setting.edition.psychic_ignores_modifiers and "psychic" in armed.abilities


def skill(armed: ArmedWeapon, changes: AttackChanges) -> int | None:
    """None for a weapon that rolls no hit dice."""
    edition, printed = armed.context.setting.edition, armed.profile.skill
    if printed is None or "torrent" in armed.abilities or changes.get("automatic", "hit"):
        return None
    cover = -1 if edition.cover_worsens_skill and armed.unit_cover else 0
    plunging = int(edition.plunging_improves == "skill" and armed.plunging)
    base = changes.set_to("skill")
    better = changes.total("skill", cover, plunging, ignoring=_ignoring(armed))
    return bounded_skill((base.bonus if base else printed) - better)


def hit_roll(armed: ArmedWeapon, changes: AttackChanges, fishing: bool) -> Roll:
    needed = skill(armed, changes)
    if needed is None:
        return AUTOMATIC
    context, ranged = armed.context, not armed.profile.melee
    edition = context.setting.edition
    others = [*_engaged_penalties(armed), int(_heavy(armed))]
    if ranged and not edition.stealth_is_cover and changes.get("stealth"):
        others.append(-1)
    floor = max(changes.numbers("fails", "hit"), default=1) + 1
    if armed.indirect:
        floor = max(floor, edition.indirect_floors["indirect-spotted" in context.circumstances])
        others.append(0 if changes.get("no-penalty", "indirect") else edition.indirect_hit_modifier)
    needed -= capped(changes.total("hit", *others, ignoring=_ignoring(armed)))
    if_successful = changes.lowest("critical-if-successful", "hit", NEVER)
    conversion = armed.abilities.get("conversion")
    if conversion and armed.span.beyond(conversion.bonus):
        if_successful = min(if_successful, 4)
    snap = ranged and "overwatch" in context.circumstances
    if snap:
        needs, critical = max(floor, changes.lowest("overwatch", "hit", 6)), 6
        # Only a rule that speaks of Overwatch makes a lower roll critical.
        for modifier in changes.get("critical-if-successful", "hit"):
            if any(fact.names == ("overwatch",) and not fact.negated for fact in modifier.effect.facts):
                critical = min(critical, max(needs, modifier.change.number))
    else:
        needed = changes.lowest("succeeds", "hit", needed)
        needs, critical = thresholds(needed, changes.lowest("critical", "hit", NEVER), if_successful, floor)
    may_reroll = (edition.rerolls_blind_shots or not (snap or armed.indirect)) and not changes.get("no-reroll", "hit")
    rerolled = changes.rerolled("hit", needs, critical, fishing) if may_reroll else frozenset()
    return Roll(needs, critical, rerolled, changes.once_only("hit", may_reroll))
