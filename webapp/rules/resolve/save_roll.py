"""The save, the damage and Feel No Pain, for each kind of defending model (05.04, 24.12)."""

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Damage, Roll, Use
from webapp.engine.dice import NOTHING, Dice
from webapp.engine.modifiers import amount, to_save
from webapp.rules.resolve.attack_changes import AttackChanges, once_only_uses
from webapp.rules.resolve.derivation import (
    Cause,
    CoreRule,
    Derivation,
    Step,
    characteristic,
    roll_text,
    set_value,
    total,
    with_roll_rerolls,
)
from webapp.rules.resolve.hit_roll import COVER, PLUNGING_FIRE, note_ignored_cover, with_rerolls
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.datasheet import ModelType

ONE_POINT = Amount.flat(1)
_ZERO = Dice.flat(0)


def armour_penetration(
    armed: ArmedWeapon, changes: AttackChanges, why: Derivation | None = None, armour: int = 0
) -> int:
    """Without its sign. The steps are recorded as what they make of a save of `armour`."""
    if why:
        why.note(CoreRule("Save rolls", f"AP {armed.profile.ap}", "05.04"), f"{armour - armed.profile.ap}+")
    base = set_value(changes, "ap", -armed.profile.ap, why, lambda ap: f"{armour + ap}+")
    core = {PLUNGING_FIRE: int(armed.context.setting.edition.plunging_improves == "ap" and armed.plunging)}
    ap = base + total(changes, "ap", core, why, lambda more: f"{armour + base + more}+")
    if why and ap < 0:
        why.note(CoreRule("Modifiers", "AP is 0 at worst"), f"{armour}+")
    return max(0, ap)


def _armour(kind: ModelType, changes: AttackChanges, why: Derivation | None) -> int:
    if why:
        why.note("Save", f"{kind.save}+")
    if "save" not in changes:
        return kind.save
    armour = set_value(changes, "save", kind.save, why, "{}+".format)
    for modifier in sorted(changes.get("add", "save"), key=lambda each: bool(each.change.limit)):
        change = modifier.change
        if change.limit:
            armour = min(armour, max(change.limit, armour - change.number))
        elif change.number > 0 or not changes.ignores("save"):
            armour -= change.number
        if why:
            why.note(modifier, f"{armour}+")
    if why and armour < 2:
        why.note(CoreRule("Modifiers", "A Save is 2+ at best"), "2+")
    return max(2, armour)


def _with_bonuses(armed: ArmedWeapon, needs: int, bonuses: list[tuple[Cause, int]], why: Derivation | None) -> int:
    cap, bonus = armed.context.setting.edition.save_bonus_cap, 0
    for cause, number in bonuses:
        bonus += number
        if why:
            why.note(cause, f"{needs - bonus}+")
    if why and bonus > cap:
        why.note(CoreRule("Modifiers", f"A save improves by {cap} at most"), f"{needs - cap}+")
    return needs - min(cap, bonus)


def _bonuses(changes: AttackChanges, stat: str) -> list[tuple[Cause, int]]:
    return [(modifier, modifier.change.number) for modifier in changes.get("add", stat)]


def _armour_save(armed: ArmedWeapon, kind: ModelType, changes: AttackChanges, why: Derivation | None) -> int:
    armour = _armour(kind, changes, why)
    ap = armour_penetration(armed, changes, why, armour)
    bonuses = [*_bonuses(changes, "save-roll"), *_bonuses(changes, "armour-roll")]
    if not armed.context.setting.edition.cover_worsens_skill:
        if why:
            note_ignored_cover(armed, changes, why)
        if armed.unit_cover or (changes.get("cover") and not armed.denies_cover):
            useless = CoreRule("Cover", "Cover does not help a 3+ Save against AP 0")
            bonuses.append((COVER, 1) if ap or armour > 3 else (useless, 0))
    return _with_bonuses(armed, armour + ap, bonuses, why)


def _invulnerable_save(
    armed: ArmedWeapon, kind: ModelType, changes: AttackChanges, why: Derivation | None
) -> int | None:
    special = kind.invuln_melee if armed.profile.melee else kind.invuln_ranged
    printed = min(kind.invuln or NEVER, special or NEVER)
    invuln = changes.lowest("invuln", "", printed)
    if invuln == NEVER or changes.get("ignores-invuln"):
        return None
    if why:
        givers = (modifier for modifier in changes.get("invuln") if modifier.change.number == invuln < printed)
        why.note(next(givers, None) or CoreRule("Invulnerable saves", "Invulnerable save"), f"{invuln}+")
    return _with_bonuses(armed, invuln, _bonuses(changes, "save-roll"), why)


def save_roll(armed: ArmedWeapon, kind: ModelType, changes: AttackChanges, why: Derivation | None = None) -> Roll:
    armour, invuln = _armour_save(armed, kind, changes, why), _invulnerable_save(armed, kind, changes, None)
    best = armour if invuln is None else min(armour, invuln)
    needs = to_save(best)
    if why:
        if best < armour:
            _invulnerable_save(armed, kind, changes, why)
        why.extend(Step(modifier, why[-1].value) for modifier in changes.get("ignores-invuln"))
        if not 2 <= best <= 6:
            phrase = "A 1 always fails" if best < 2 else "No roll is enough"
            why.note(CoreRule("Save rolls", phrase, "05.04"), roll_text(Roll(needs)))
    if needs == NEVER:
        # In 11th the die may go on to a group that can use it, so a re-roll of 1s still counts (05.04).
        batches = armed.context.setting.edition.batches
        return Roll(NEVER, NEVER, changes.rerolled("save", needs, NEVER) if batches else frozenset())
    roll = with_roll_rerolls(Roll(needs), changes, "save", why)
    if invuln is not None and (rerolls := changes.get("reroll", "invuln")):
        needs = to_save(invuln)
        other = roll._replace(needs=needs, rerolled=changes.rerolled("save", needs, NEVER) | {1})
        roll = max(roll, other, key=lambda each: rolls.chance_of_faces(each, each.needs, 6))
        if why:
            why.note_change(rerolls[0], roll_text(roll))
    return roll


def damage(armed: ArmedWeapon, changes: AttackChanges, blanked: bool = False, why: Derivation | None = None) -> Amount:
    setting, printed = armed.context.setting, armed.profile.damage
    melta = armed.abilities.get("melta") if armed.half_range else None
    added = {CoreRule("Melta"): melta} if melta else {}
    if blanked:
        modifiers = changes.modifiers("damage", tuple(added.values()))._replace(set_to=_ZERO)
        rolled = amount(setting.edition, printed, modifiers)
    else:
        rolled = characteristic(setting.edition, printed, changes, "damage", why, added)
    if setting.zero_damage_is_final and (blanked or changes.set_to("damage") == _ZERO):
        if why:
            why.note_change("Your ruling that Damage 0 is final", 0)
        return Amount.flat(0)
    return with_rerolls(rolled, changes, "damage", why)


def feel_no_pain(kind: ModelType, changes: AttackChanges, why: Derivation | None = None) -> int:
    needs = kind.feel_no_pain or NEVER
    if why and kind.feel_no_pain:
        why.note(CoreRule("Feel No Pain"), f"{needs}+")
    for modifier in changes.get("feel-no-pain"):
        if modifier.change.number < needs:
            needs = modifier.change.number
            if why:
                why.note(modifier, f"{needs}+")
    if denied := changes.get("ignores-feel-no-pain"):
        if why and needs < NEVER:
            why.note(denied[0], "none")
        return NEVER
    return needs


def damage_to_model(armed: ArmedWeapon, kind: ModelType, changes: AttackChanges, allows_save: bool) -> Damage:
    """What one wound does to that kind of model. `allows_save` is False for a devastating wound."""
    setting = armed.context.setting
    blanks = once_only_uses(changes.get("blank-failed"), Use.BLANK_FAILED) if allows_save else []
    if allows_save or setting.reduce_devastating:
        # In 11th such a rule is used after the saves are rolled (FAQ to 02.02).
        use = Use.BLANK_FAILED if setting.edition.batches else Use.BLANK_ALLOCATED
        blanks += once_only_uses(changes.get("blank-allocated"), use)
    blanked = rolls.outcome(damage(armed, changes, blanked=True)) if blanks else NOTHING
    return Damage(damage(armed, changes), feel_no_pain(kind, changes), tuple(dict.fromkeys(blanks)), blanked)
