"""Says a line of the notation as a player would: who, what, against whom, and when."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from webapp.rules.names import listed, with_article
from webapp.rules.notation.effects import About, Change, Condition, Effect, Fact

_ENEMY = "the enemy "
_HAS_SUBJECT = re.compile(
    r"(the|one|an|nearby|unmodified|successful|hits are|wounds are|Overwatch|Blast [a-z]+|\S+ (becomes|is|rolls))\b"
)
_IS_NOUN = re.compile(r"[-+\dA-Z]|no ")
_NEGATIVES = {
    "is": "is not",
    "was": "was not",
    "has": "does not have",
    "holds": "does not hold",
    "contains": "does not contain",
    "passes": "fails",
    "fails": "passes",
    "fell": "has not fallen",
}
_SHORTER = {
    "when shooting against ": "when shooting at ",
    "unit against the closest": "unit that is the closest",
    "unless it is led by this rule’s model": "except while leading",
}
_OPENINGS = (
    "leading",
    "on-critical-hit",
    "on-critical-wound",
    "on-hit",
    "on-wound",
    "after-attacking",
    "after-hitting",
    "roll",
)


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _predicate(fact: Fact) -> str:
    """As in “is not engaged”."""
    verb, _, rest = fact.plain.partition(" ")
    return f"{_NEGATIVES.get(verb) or f'has not {verb}'} {rest}" if fact.negated else fact.plain


def _kind(fact: Fact) -> str:
    """“Monster or Vehicle”, from “is a Monster or Vehicle unit” or “for Monster or Vehicle models”."""
    return re.sub(r"^(is an?|for) | (unit|models)$", "", fact.plain)


def _worth_saying(condition: Condition) -> Condition:
    """“Not own unit or within 6” is just an aura's range, and “melee or not indirect” just “not indirect”."""
    excepts = any(fact.negated and fact.name == "circumstance" for fact in condition)
    needless = [f for f in condition if (f.name == "own-unit" and f.negated) or (f.name == "melee" and excepts)]
    return tuple(fact for fact in condition if fact not in needless) or condition


class _Sentence:
    """Each part of the sentence takes the conditions that it says, and the last says those that are left."""

    def __init__(self, effect: Effect, changes: list[Change], phase_known: bool) -> None:
        self.changes, self.allocated = changes, effect.allocated
        self.enemy_attacks = effect.incoming and changes[0].role == "attack"
        self.defends = effect.incoming or all(c.role == "defence" and not c.on_enemy for c in changes)
        self.left: list[Condition] = list(map(_worth_saying, effect.conditions))
        phases = self._take(lambda fact: fact.name in ("melee", "ranged") and not fact.negated)
        self.phase = phases[0].name if phases and not phase_known else ""

    def _take(self, wanted: Callable[[Fact], object]) -> list[Fact]:
        taken = [condition[0] for condition in self.left if len(condition) == 1 and wanted(condition[0])]
        self.left = [condition for condition in self.left if len(condition) > 1 or condition[0] not in taken]
        return taken

    def _opening(self) -> str:
        facts = self._take(lambda fact: fact.name in _OPENINGS and not fact.negated and fact.about is not About.ENEMY)
        facts.sort(key=lambda fact: _OPENINGS.index(fact.name))
        return "".join("while leading, " if fact.name == "leading" else f"{fact.words}, " for fact in facts)

    def _who(self) -> str:
        """The models that the rule is for, or nothing for the whole unit."""
        own = self._take(lambda fact: fact.name == "own-unit")
        source = self._take(lambda fact: fact.name == "source" and not fact.negated)
        where = " in another unit" if own and own[0].negated else ""
        if source:
            return source[0].plain.removeprefix("for ")
        count = "one" if self._take(lambda fact: fact.name == "one-model") else "each"
        kinds = [
            f"non-{_kind(fact)}" if fact.negated else _kind(fact)
            for fact in self._take(
                lambda fact: (
                    fact.about is About.MODEL
                    and fact.name in ("keywords", "bodyguard")
                    and not (fact.negated and len(fact.keywords) > 1)
                )
            )
        ]
        carrying = self._take(lambda fact: fact.name == "carrying" and not fact.negated)
        gear = listed([fact.plain.removeprefix("for models with ") for fact in carrying])
        sheet = "of this datasheet" if self._take(lambda fact: fact.name == "own-models" and not fact.negated) else ""
        if kinds or gear or sheet or count == "one":
            return _joined(count, *kinds, "model", sheet, gear and f"with {gear}") + where
        return "" if not own else "another unit" if where else "its own unit"

    def _enemy(self, with_distance: bool) -> str:
        """As in “a Vehicle unit within 6″ that is engaged”, or nothing if any enemy will do."""
        facts = self._take(lambda fact: fact.about is About.ENEMY)
        kinds = sorted((fact for fact in facts if fact.name == "keywords"), key=lambda fact: fact.negated)
        that = [_predicate(fact) for fact in facts if fact not in kinds[:1]]
        for condition in [each for each in self.left if all(fact.about is About.ENEMY for fact in each)]:
            self.left.remove(condition)
            that.append(" or ".join(map(_predicate, condition)).replace(" or is ", " or "))
        near = self._take(lambda fact: with_distance and re.match("within|beyond", fact.words))
        if not (kinds or that or near):
            return ""
        noun = "an enemy"
        if kinds and kinds[0].negated:
            noun += f" other than {with_article(_kind(kinds[0]))} unit"
        elif kinds:
            noun = with_article(f"{'enemy ' * with_distance}{_kind(kinds[0])} unit")
        return _joined(noun, *(fact.words for fact in near), f"that {listed(that)}" if that else "")

    def _how(self) -> str:
        """The phase and the weapons."""
        phase, roles = self.phase, {change.role for change in self.changes}
        if phase == "ranged" and self._take(lambda fact: fact.names == ("overwatch",) and fact.negated):
            phase = "your shooting"
        facts = self._take(lambda fact: fact.about in (About.WEAPON, About.ATTACK) and not fact.negated)
        said = {"melee": "in melee", "ranged": "when shooting", "your shooting": "in your Shooting phase"}
        if self.defends:
            said["ranged"] = "against shooting"
        elif roles == {"exchange"}:
            said |= {"melee": "in the Fight phase", "ranged": "in the Shooting phase"}
        return _joined(*map(self._phrase, facts), "" if self.enemy_attacks else said.get(phase, ""))

    def _phrase(self, fact: Fact) -> str:
        if self.defends and not self.enemy_attacks and fact.about in (About.WEAPON, About.ATTACK):
            return re.sub("^(with|for) ", "against ", fact.words)
        if self.defends:
            words = re.sub("^(within|beyond) ", r"from \1 ", fact.words)
            return words.replace("against the closest", "if this unit is the closest")
        return fact.words

    def _rest(self, unit: str) -> str:
        """The conditions that are left. `unit` is what to call the rule's own unit."""
        phrases, ifs, unlesses = [], list[tuple[str, str]](), []
        for condition in sorted(self.left, key=len):
            if not all(fact.about in (About.UNIT, About.ENEMY) or fact.name == "rule" for fact in condition):
                phrases.append(" or ".join(map(self._phrase, condition)).replace(" or against ", " or "))
            elif len(condition) > 1:
                either = _clauses([_clause(fact, unit) for fact in condition], "or")
                ifs.append(("", f"either {either}" if ifs else either))
            elif condition[0].negated:
                unlesses.append(_clause(condition[0]._replace(negated=False), unit))
            else:
                subject, said = _clause(condition[0], unit)
                several = condition[0].name == "rule" and len(condition[0].names) > 1 and len(self.left) > 1
                ifs.append((f"either {subject}" if several else subject, said))
        exceptions = [each for each in phrases if each.startswith("except")]
        said = _joined(
            *(each for each in phrases if each not in exceptions), f"if {_clauses(ifs, 'and')}" if ifs else ""
        )
        exceptions += [f"unless {_clauses(unlesses, 'or')}"] * bool(unlesses)
        return (f" {said}" if said else "") + "".join(f", {each}" for each in exceptions)

    def __str__(self) -> str:
        opening, who = self._opening(), self._who()
        on_enemy = all(change.words.startswith(_ENEMY) for change in self.changes)
        enemy = self._enemy(on_enemy)
        unit = "the unit" if who or on_enemy or self.enemy_attacks or enemy else "it"
        if self.enemy_attacks:
            aimed = _joined("allocated to" if self.allocated else "against", who or "it", enemy and f"from {enemy}")
            main, enemy = _with_subject(_joined(self.phase, "attacks", aimed), self.changes, plural=True), ""
        elif not on_enemy and any(_form(change) != "clause" for change in self.changes):
            main = _with_subject(who, self.changes)
        else:
            if who and "after it " in opening:
                opening = opening.replace("after it ", f"after {who} ")
            elif who:
                opening += f"for {who}, "
            main = _with_subject("", self.changes)
            if on_enemy:
                what = listed([change.words.removeprefix(_ENEMY) for change in self.changes])
                main, enemy = f"{enemy or 'the enemy'} {what}", ""
        link = "by" if self.changes[-1].verb == "no-overwatch" else "from" if self.defends else "against"
        text = opening + _joined(main, self._how(), enemy and f"{link} {enemy}") + self._rest(unit)
        for long, short in _SHORTER.items():
            text = text.replace(long, short)
        return f"{text[0].upper()}{text[1:]}."


def _clause(fact: Fact, unit: str) -> tuple[str, str]:
    """Its subject and its predicate."""
    if fact.name == "rule":
        return fact.plain.removeprefix("with "), "does not apply" if fact.negated else "applies"
    return "the enemy" if fact.about is About.ENEMY else unit, _predicate(fact)


def _clauses(clauses: list[tuple[str, str]], joint: str) -> str:
    """A subject is not said twice running."""
    runs = groupby(clauses, itemgetter(0))
    return f" {joint} ".join(_joined(subject, f" {joint} ".join(said for _, said in run)) for subject, run in runs)


def _form(change: Change) -> str:
    """How its words begin, as the verb that they need after a subject."""
    words = change.words
    if change.verb == "mortals":
        return "deals"
    if _HAS_SUBJECT.match(words):
        return "clause"
    return "can" if words.startswith("re-roll") else "gets" if _IS_NOUN.match(words) else ""


def _with_subject(subject: str, changes: list[Change], plural: bool = False) -> str:
    """Without a subject, as for a whole unit, “gets” and “can” go too: “+1 to hit and re-roll wound rolls”."""
    clauses = [change.words for change in changes if _form(change) == "clause"]
    predicates = []
    for form, run in groupby((change for change in changes if _form(change) != "clause"), _form):
        words = [f"a {each.words}" if subject and each.verb == "invuln" else each.words for each in run]
        if form == "can":
            words[1:] = [each.removeprefix("re-roll ") for each in words[1:]]
        if len(words) > 1 and all(ignored := [re.fullmatch("ignores harmful (.+) modifiers", each) for each in words]):
            words = [f"ignores harmful {listed([found[1] for found in ignored if found])} modifiers"]
        verb = form if subject or form == "deals" or (clauses and form == "gets") else ""
        predicate = _joined(verb, listed(words))
        predicates.append(re.sub(r"^(\w+)s\b", r"\1", predicate.replace("has ", "have ")) if plural else predicate)
    if not predicates:
        return _joined(_in_turn(clauses), subject and f"for {subject}")
    return _in_turn([_joined(subject, _in_turn(predicates)), *clauses])


def _in_turn(parts: list[str]) -> str:
    return ", and ".join(parts) if any(" and " in part for part in parts) else listed(parts)


@lru_cache(maxsize=8192)
def describe(effect: Effect, phase_known: bool = False) -> str:
    """With `phase_known`, leaves out that the effect is for melee or for shooting."""
    groups: dict[bool, list[Change]] = {}
    for change in effect.changes:
        groups.setdefault(effect.incoming and change.role == "attack", []).append(change)
    return " ".join(str(_Sentence(effect, changes, phase_known)) for changes in groups.values())
