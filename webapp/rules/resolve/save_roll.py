"""The save, the damage and Feel No Pain, for each kind of defending model (05.04, 24.12)."""

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Damage, Roll, Use
from webapp.engine.dice import NOTHING, Dice
from webapp.engine.modifiers import amount, to_save
from webapp.rules.resolve.attack_changes import AttackChanges, once_only_uses
from webapp.rules.resolve.hit_roll import with_rerolls
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.datasheet import ModelType

ONE_POINT = Amount.flat(1)


def armour_penetration(armed: ArmedWeapon, changes: AttackChanges) -> int:
    """Without its sign."""
    plunging = int(armed.context.setting.edition.plunging_improves == "ap" and armed.plunging)
    base = changes.set_to("ap")
    return max(0, (base.bonus if base else -armed.profile.ap) + changes.total("ap", plunging))


def _armour(kind: ModelType, changes: AttackChanges) -> int:
    if "save" not in changes:
        return kind.save
    base = changes.set_to("save")
    armour = base.bonus if base else kind.save
    additions = [modifier.change for modifier in changes.get("add", "save")]
    armour -= sum(c.number for c in additions if not c.limit and (c.number > 0 or not changes.ignores("save")))
    for change in additions:
        if change.limit:
            armour = min(armour, max(change.limit, armour - change.number))
    return max(2, armour)


def save_roll(armed: ArmedWeapon, kind: ModelType, changes: AttackChanges) -> Roll:
    edition = armed.context.setting.edition
    ap, armour = armour_penetration(armed, changes), _armour(kind, changes)
    general = changes.numbers("add", "save-roll")
    modifiers = [*general, *changes.numbers("add", "armour-roll")]
    covered = armed.unit_cover or (changes.get("cover") and not armed.denies_cover)
    if covered and not edition.cover_worsens_skill and (ap or armour > 3):
        modifiers.append(1)
    special = kind.invuln_melee if armed.profile.melee else kind.invuln_ranged
    invuln = changes.lowest("invuln", "", min(kind.invuln or NEVER, special or NEVER))
    if invuln == NEVER or changes.get("ignores-invuln"):
        invuln = 99
    cap = edition.save_bonus_cap
    needs = to_save(armour + ap - min(cap, sum(modifiers)), invuln - min(cap, sum(general)))
    if needs == NEVER:
        # In 11th the die may go on to a group that can use it, so a re-roll of 1s still counts (05.04).
        return Roll(NEVER, NEVER, changes.rerolled("save", needs, NEVER) if edition.batches else frozenset())
    roll = Roll(needs, NEVER, changes.rerolled("save", needs, NEVER), changes.once_only("save"))
    if invuln < NEVER and changes.get("reroll", "invuln"):
        needs = to_save(99, invuln - min(cap, sum(general)))
        other = roll._replace(needs=needs, rerolled=changes.rerolled("save", needs, NEVER) | {1})
        return max(roll, other, key=lambda each: rolls.chance_of_faces(each, each.needs, 6))
    return roll


def damage(armed: ArmedWeapon, changes: AttackChanges, blanked: bool = False) -> Amount:
    setting = armed.context.setting
    melta = armed.abilities.get("melta") if armed.half_range else None
    modifiers = changes.modifiers("damage", (melta,) if melta else ())
    if blanked:
        modifiers = modifiers._replace(set_to=Dice.flat(0))
    if setting.zero_damage_is_final and modifiers.set_to == Dice.flat(0):
        return Amount.flat(0)
    return with_rerolls(amount(setting.edition, armed.profile.damage, modifiers), changes, "damage")


def feel_no_pain(kind: ModelType, changes: AttackChanges) -> int:
    if changes.get("ignores-feel-no-pain"):
        return NEVER
    return changes.lowest("feel-no-pain", "", kind.feel_no_pain or NEVER)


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
