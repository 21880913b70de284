"""How many attacks a weapon makes (04.03), and what they need to hit (05.01)."""

from webapp.engine.attacks import AUTOMATIC, NEVER, Amount, Roll
from webapp.engine.dice import Dice
from webapp.engine.modifiers import amount, bounded_skill, capped, thresholds
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.weapon import ArmedWeapon

BIG = frozenset({"monster", "vehicle"})


def attacks(arming: ArmedWeapon, bundle: AttackChanges) -> Amount:
    context, abilities = arming.context, arming.abilities
    edition = context.setting.edition
    rapid = abilities.get("rapid-fire") if arming.half_range else None
    added = (rapid,) if rapid and edition.bonus_dice_modify_attacks else ()
    bonus = [] if added else [rapid]
    if blast := abilities.get("blast"):
        models = bundle.lowest("blast-models", "", context.defender.unit.models)
        bonus.append(Dice.flat(models // 5 * (blast.bonus if edition.has_cleave else 1)))
    if (cleave := abilities.get("cleave")) and edition.has_cleave:
        bonus.append(Dice.flat(context.defender.unit.models // 5 * cleave.bonus))
    extra = tuple(dice for dice in bonus if dice and dice.most)
    modifying = bundle
    if edition.extra_attacks_resist_modifiers and "extra-attacks" in abilities:
        modifying = AttackChanges(live for live in bundle if "name" in live.effect.fact_names)
    rolled = amount(edition, arming.profile.attacks, modifying.modifiers("attacks", added), extra)
    return with_rerolls(rolled, bundle, "attacks")


def with_rerolls(rolled: Amount, bundle: AttackChanges, stat: str) -> Amount:
    if not rolled.dice.number:
        return rolled
    allowed = not bundle.get("no-reroll", stat)
    reroll = max(bundle.numbers("reroll", stat), default=0) if allowed else 0
    return rolled._replace(reroll=reroll, once_only=bundle.spares(stat, allowed))


def _engaged_penalties(arming: ArmedWeapon) -> list[int]:
    """10.06 and 17.03."""
    context = arming.context
    circumstances, lenient = context.circumstances, not context.setting.edition.engaged_guns_need_own_target
    engaged = "engaged" in context.attacker.states
    fighting_target = engaged and "engaged-elsewhere" not in circumstances
    if arming.profile.melee or (arming.sidearm and (fighting_target or lenient)):
        return []
    penalties = [-1] if engaged and not arming.bundle.get("no-penalty", "engaged") else []
    if (fighting_target or "target-engaged" in circumstances) and BIG & context.defender.unit_keywords:
        penalties.append(-1)
    return penalties


def _heavy(arming: ArmedWeapon) -> bool:
    """24.16."""
    context = arming.context
    stationary = "stationary" in context.attacker.states
    if "heavy" not in arming.abilities or arming.profile.melee:
        return False
    if not context.setting.edition.heavy_allows_short_move:
        return stationary
    return (stationary or "steady" in context.circumstances) and context.attacker.states.isdisjoint(
        ("engaged", "arrived")
    )


def _ignoring(arming: ArmedWeapon) -> bool:
    return arming.context.setting.edition.psychic_ignores_modifiers and "psychic" in arming.abilities


def skill(arming: ArmedWeapon, bundle: AttackChanges) -> int | None:
    """None for a weapon that rolls no hit dice."""
    edition, printed = arming.context.setting.edition, arming.profile.skill
    if printed is None or "torrent" in arming.abilities or bundle.get("automatic", "hit"):
        return None
    cover = -1 if edition.cover_worsens_skill and arming.unit_cover else 0
    plunging = int(edition.plunging_improves == "skill" and arming.plunging)
    base = bundle.set_to("skill")
    better = bundle.total("skill", cover, plunging, ignoring=_ignoring(arming))
    return bounded_skill((base.bonus if base else printed) - better)


def hit_roll(arming: ArmedWeapon, bundle: AttackChanges, fishing: bool) -> Roll:
    needed = skill(arming, bundle)
    if needed is None:
        return AUTOMATIC
    context, ranged = arming.context, not arming.profile.melee
    edition = context.setting.edition
    others = [*_engaged_penalties(arming), int(_heavy(arming))]
    if ranged and not edition.stealth_is_cover and bundle.get("stealth"):
        others.append(-1)
    floor = max(bundle.numbers("fails", "hit"), default=1) + 1
    if arming.indirect:
        floor = max(floor, edition.indirect_floors["indirect-spotted" in context.circumstances])
        others.append(0 if bundle.get("no-penalty", "indirect") else edition.indirect_hit_modifier)
    needed -= capped(bundle.total("hit", *others, ignoring=_ignoring(arming)))
    if_successful = bundle.lowest("critical-if-successful", "hit", NEVER)
    conversion = arming.abilities.get("conversion")
    if conversion and f"beyond-{conversion.bonus}" in context.circumstances:
        if_successful = min(if_successful, 4)
    snap = ranged and "overwatch" in context.circumstances
    if snap:
        needs, critical = max(floor, bundle.lowest("overwatch", "hit", 6)), 6
        # Only a rule that speaks of Overwatch makes a lower roll critical.
        for live in bundle.get("critical-if-successful", "hit"):
            if any(fact.names == ("overwatch",) and not fact.negated for fact in live.effect.facts):
                critical = min(critical, max(needs, live.change.number))
    else:
        needed = bundle.lowest("succeeds", "hit", needed)
        needs, critical = thresholds(needed, bundle.lowest("critical", "hit", NEVER), if_successful, floor)
    may_reroll = (edition.rerolls_blind_shots or not (snap or arming.indirect)) and not bundle.get("no-reroll", "hit")
    rerolled = bundle.rerolled("hit", needs, critical, fishing) if may_reroll else frozenset()
    return Roll(needs, critical, rerolled, bundle.spares("hit", may_reroll))
