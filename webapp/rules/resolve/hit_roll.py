"""How many attacks a weapon makes (04.03), and what they need to hit (05.01)."""

from webapp.engine.attacks import AUTOMATIC, Amount, Roll
from webapp.engine.dice import Dice
from webapp.engine.modifiers import bounded_skill
from webapp.rules.resolve.attack_changes import AttackChanges
from webapp.rules.resolve.derivation import (
    ONCE_ONLY_VERBS,
    Cause,
    CoreRule,
    Derivation,
    amount_text,
    characteristic,
    modified_roll,
    natural_rolls,
    one_by_one,
    roll_text,
    set_value,
    total,
    with_roll_rerolls,
)
from webapp.rules.resolve.weapon import ArmedWeapon

BIG = frozenset({"monster", "vehicle"})
COVER, PLUNGING_FIRE = CoreRule("Cover"), CoreRule("Plunging Fire")
_RAPID_FIRE, _HEAVY, _INDIRECT = CoreRule("Rapid Fire"), CoreRule("Heavy"), CoreRule("Indirect Fire", number="10.07")


def attacks(armed: ArmedWeapon, changes: AttackChanges, why: Derivation | None = None) -> Amount:
    context, abilities = armed.context, armed.abilities
    edition = context.setting.edition
    added: dict[CoreRule, Dice] = {}
    bonus: dict[CoreRule, Dice] = {}
    if armed.half_range and (rapid := abilities.get("rapid-fire")):
        (added if edition.bonus_dice_modify_attacks else bonus)[_RAPID_FIRE] = rapid
    if blast := abilities.get("blast"):
        models = changes.lowest("blast-models", "", context.defender.unit.models)
        bonus[CoreRule("Blast")] = Dice.flat(models // 5 * (blast.bonus if edition.has_cleave else 1))
    if (cleave := abilities.get("cleave")) and edition.has_cleave:
        bonus[CoreRule("Cleave")] = Dice.flat(context.defender.unit.models // 5 * cleave.bonus)
    extra = {rule: dice for rule, dice in bonus.items() if dice.most}
    modifying = changes
    if edition.extra_attacks_resist_modifiers and "extra-attacks" in abilities:
        modifying = AttackChanges(modifier for modifier in changes if "name" in modifier.effect.fact_names)
    rolled = characteristic(edition, armed.profile.attacks, modifying, "attacks", why, added, extra)
    if why and modifying.modifiers("attacks") != changes.modifiers("attacks"):
        why.note(CoreRule("Extra Attacks", "Extra Attacks resists other changes"), amount_text(rolled))
    return with_rerolls(rolled, changes, "attacks", why)


def with_rerolls(rolled: Amount, changes: AttackChanges, stat: str, why: Derivation | None = None) -> Amount:
    if not rolled.dice.number:
        return rolled
    allowed = not changes.get("no-reroll", stat)

    def rerolling(changes: AttackChanges) -> Amount:
        reroll = max(changes.numbers("reroll", stat), default=0) if allowed else 0
        return rolled._replace(reroll=reroll, once_only=changes.once_only(stat, allowed))

    if why:
        for modifier, so_far in one_by_one(changes, stat, "reroll", *ONCE_ONLY_VERBS):
            why.note_change(modifier, amount_text(rerolling(so_far)))
    return rerolling(changes)


def _engaged_penalties(armed: ArmedWeapon) -> dict[CoreRule, int]:
    """10.06 and 17.03."""
    context = armed.context
    circumstances, lenient = context.circumstances, not context.setting.edition.engaged_guns_need_own_target
    engaged = "engaged" in context.attacker.states
    fighting_target = engaged and "engaged-elsewhere" not in circumstances
    if armed.profile.melee or (armed.sidearm and (fighting_target or lenient)):
        return {}
    penalties = {}
    if engaged and not armed.changes.get("no-penalty", "engaged"):
        penalties[CoreRule("Shooting while engaged")] = -1
    if (fighting_target or "target-engaged" in circumstances) and BIG & context.defender.unit_keywords:
        penalties[CoreRule("Engaged targets", "The target is engaged")] = -1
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


def _ignoring(armed: ArmedWeapon) -> CoreRule | None:
    psychic = armed.context.setting.edition.psychic_ignores_modifiers and "psychic" in armed.abilities
    return CoreRule("Psychic") if psychic else None


def note_ignored_cover(armed: ArmedWeapon, changes: AttackChanges, why: Derivation) -> None:
    if armed.denies_cover and not armed.profile.melee and (armed.given_cover() or changes.get("cover")):
        why.note(CoreRule("Ignores Cover"), why[-1].value)


def skill(armed: ArmedWeapon, changes: AttackChanges, why: Derivation | None = None) -> int | None:
    """None for a weapon that rolls no hit dice."""
    edition, printed = armed.context.setting.edition, armed.profile.skill
    if why:
        why.note("WS" if armed.profile.melee else "BS", f"{printed}+" if printed else "N/A")
    torrent, automatic = "torrent" in armed.abilities, changes.get("automatic", "hit")
    if printed is None or torrent or automatic:
        if why:
            cause = CoreRule("Torrent") if torrent else automatic[0] if automatic else CoreRule("Automatic results")
            why.note(cause, roll_text(AUTOMATIC))
        return None
    base = set_value(changes, "skill", printed, why, "{}+".format)
    if why and edition.cover_worsens_skill:
        note_ignored_cover(armed, armed.changes, why)
    core = {
        COVER: -1 if edition.cover_worsens_skill and armed.unit_cover else 0,
        PLUNGING_FIRE: int(edition.plunging_improves == "skill" and armed.plunging),
    }
    modified = base - total(changes, "skill", core, why, lambda better: f"{base - better}+", _ignoring(armed))
    if why and bounded_skill(modified) != modified:
        why.note(CoreRule("Modifiers", "BS and WS stay within 2+ to 6+"), f"{bounded_skill(modified)}+")
    return bounded_skill(modified)


def _snap_shot(changes: AttackChanges, floor: int, why: Derivation | None) -> tuple[int, int]:
    """15.09."""
    needs, critical = 6, 6
    if why:
        why.note(CoreRule("Snap shooting"), "6+")
    for modifier in changes.get("overwatch", "hit"):
        needs = max(floor, min(needs, modifier.change.number))
        if why:
            why.note(modifier, f"{needs}+")
    # Only a rule that speaks of Overwatch makes a lower roll critical.
    for modifier in changes.get("critical-if-successful", "hit"):
        if any(fact.names == ("overwatch",) and not fact.negated for fact in modifier.effect.facts):
            critical = min(critical, max(needs, modifier.change.number))
            if why:
                why.note_change(modifier, roll_text(Roll(needs, critical)))
    return needs, critical


def hit_roll(armed: ArmedWeapon, changes: AttackChanges, fishing: bool, why: Derivation | None = None) -> Roll:
    context, ranged = armed.context, not armed.profile.melee
    edition, snap = context.setting.edition, ranged and "overwatch" in context.circumstances
    needed = skill(armed, changes, why)
    if needed is None:
        return AUTOMATIC
    core = {**_engaged_penalties(armed), _HEAVY: int(_heavy(armed))}
    if ranged and not edition.stealth_is_cover and changes.get("stealth"):
        core[CoreRule("Stealth")] = -1
    limits: dict[str, tuple[CoreRule, int]] = {}
    if armed.indirect:
        limits["fails"] = _INDIRECT, edition.indirect_floors["indirect-spotted" in context.circumstances] - 1
        core[_INDIRECT] = 0 if changes.get("no-penalty", "indirect") else edition.indirect_hit_modifier
    conversion = armed.abilities.get("conversion")
    if conversion and armed.span.beyond(conversion.bonus):
        limits["critical-if-successful"] = CoreRule("Conversion"), 4
    if snap:
        fails = max((*changes.numbers("fails", "hit"), limits["fails"][1] if armed.indirect else 1))
        needs, critical = _snap_shot(changes, fails + 1, why)
    else:
        needed = modified_roll(changes, "hit", needed, core, why, _ignoring(armed))
        needs, critical = natural_rolls(changes, "hit", needed, limits, why)
    banned: Cause | None = next(iter(changes.get("no-reroll", "hit")), None)
    if (snap or armed.indirect) and not edition.rerolls_blind_shots:
        rule = CoreRule("Snap shooting") if snap else _INDIRECT
        banned = rule._replace(phrase=f"{rule.term} allows no re-roll")
    return with_roll_rerolls(Roll(needs, critical), changes, "hit", why, fishing, banned)
