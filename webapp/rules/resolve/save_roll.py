"""What a wound meets in each kind of defending model: its save, the damage, and Feel No Pain (05.04, 24.12)."""

from webapp.engine import rolls
from webapp.engine.attacks import NEVER, Amount, Damage, Roll, Use
from webapp.engine.dice import NOTHING, Dice
from webapp.engine.modifiers import amount, to_save
from webapp.rules.resolve.attack_changes import AttackChanges, spares_of
from webapp.rules.resolve.hit_roll import with_rerolls
from webapp.rules.resolve.weapon import ArmedWeapon
from webapp.rules.units.datasheet import ModelType

ONE_POINT = Amount.flat(1)


def armour_penetration(arming: ArmedWeapon, bundle: AttackChanges) -> int:
    """Without its sign."""
    plunging = int(arming.context.setting.edition.plunging_improves == "ap" and arming.plunging)
    base = bundle.set_to("ap")
    return max(0, (base.bonus if base else -arming.profile.ap) + bundle.total("ap", plunging))


def _armour(kind: ModelType, bundle: AttackChanges) -> int:
    if "save" not in bundle:
        return kind.save
    base = bundle.set_to("save")
    armour = base.bonus if base else kind.save
    changes = [live.change for live in bundle.get("add", "save")]
    armour -= sum(c.number for c in changes if not c.limit and (c.number > 0 or not bundle.ignores("save")))
    for change in changes:
        if change.limit:
            armour = min(armour, max(change.limit, armour - change.number))
    return max(2, armour)


def save_roll(arming: ArmedWeapon, kind: ModelType, bundle: AttackChanges) -> Roll:
    edition = arming.context.setting.edition
    ap, armour = armour_penetration(arming, bundle), _armour(kind, bundle)
    general = bundle.numbers("add", "save-roll")
    modifiers = [*general, *bundle.numbers("add", "armour-roll")]
    covered = arming.unit_cover or (bundle.get("cover") and not arming.denies_cover)
    if covered and not edition.cover_worsens_skill and (ap or armour > 3):
        modifiers.append(1)
    special = kind.invuln_melee if arming.profile.melee else kind.invuln_ranged
    invuln = bundle.lowest("invuln", "", min(kind.invuln or NEVER, special or NEVER))
    if invuln == NEVER or bundle.get("ignores-invuln"):
        invuln = 99
    cap = edition.save_bonus_cap
    needs = to_save(armour + ap - min(cap, sum(modifiers)), invuln - min(cap, sum(general)))
    if needs == NEVER:
        # In 11th the die may go on to a group that can use it, so a re-roll of 1s still counts (05.04).
        return Roll(NEVER, NEVER, bundle.rerolled("save", needs, NEVER) if edition.batches else frozenset())
    roll = Roll(needs, NEVER, bundle.rerolled("save", needs, NEVER), bundle.spares("save"))
    if invuln < NEVER and bundle.get("reroll", "invuln"):
        needs = to_save(99, invuln - min(cap, sum(general)))
        other = roll._replace(needs=needs, rerolled=bundle.rerolled("save", needs, NEVER) | {1})
        return max(roll, other, key=lambda each: rolls.chance_of_faces(each, each.needs, 6))
    return roll


def damage(arming: ArmedWeapon, bundle: AttackChanges, blanked: bool = False) -> Amount:
    setting = arming.context.setting
    melta = arming.abilities.get("melta") if arming.half_range else None
    modifiers = bundle.modifiers("damage", (melta,) if melta else ())
    if blanked:
        modifiers = modifiers._replace(set_to=Dice.flat(0))
    if setting.zero_damage_is_final and modifiers.set_to == Dice.flat(0):
        return Amount.flat(0)
    return with_rerolls(amount(setting.edition, arming.profile.damage, modifiers), bundle, "damage")


def feel_no_pain(kind: ModelType, bundle: AttackChanges) -> int:
    if bundle.get("ignores-feel-no-pain"):
        return NEVER
    return bundle.lowest("feel-no-pain", "", kind.feel_no_pain or NEVER)


def harm(arming: ArmedWeapon, kind: ModelType, bundle: AttackChanges, saved: bool) -> Damage:
    """Without `saved`, the wound is devastating."""
    setting = arming.context.setting
    blanks = spares_of(bundle.get("blank-failed"), Use.BLANK_FAILED) if saved else []
    if saved or setting.reduce_devastating:
        # In 11th such a rule is used after the saves are rolled (FAQ to 02.02).
        use = Use.BLANK_FAILED if setting.edition.batches else Use.BLANK_ALLOCATED
        blanks += spares_of(bundle.get("blank-allocated"), use)
    blanked = rolls.outcome(damage(arming, bundle, blanked=True)) if blanks else NOTHING
    return Damage(damage(arming, bundle), feel_no_pain(kind, bundle), tuple(dict.fromkeys(blanks)), blanked)
