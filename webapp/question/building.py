"""Makes a matchup of a question's terms, and says what it guessed and what it left out."""

from collections.abc import Iterator, Sequence

from webapp.catalogue.catalogue import NotFound
from webapp.catalogue.nicknames import loose_key
from webapp.matchup.calculator import Calculator
from webapp.matchup.distance import reach
from webapp.matchup.errors import BadInput
from webapp.matchup.facts import TableFact, with_facts
from webapp.matchup.model import Matchup
from webapp.matchup.naming import find_rule
from webapp.matchup.opening import opening
from webapp.matchup.ranges import at_usual_distance
from webapp.matchup.setup import Setup
from webapp.question.names import Fit
from webapp.question.squads import SquadBuilder, read_as
from webapp.question.terms import Side, Term
from webapp.rules.codex import Pick
from webapp.rules.names import listed
from webapp.rules.notation.states import CIRCUMSTANCES

_DEFENDERS_FACTS = ("cover", "battle-shocked", "on-objective")
_PHASE_OF_FACT = {"charged": "fight"} | dict.fromkeys(
    ("half-range", "overwatch", "indirect", "plunging-fire"), "shooting"
)


class Builder:
    def __init__(self, calculator: Calculator) -> None:
        self.calculator, self.catalogue = calculator, calculator.catalogue
        self.matchup = Matchup()
        self.terms: list[Term] = []
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def build(self, sides: Sequence[Side], edition: int) -> Matchup:
        self.matchup = Matchup.model_validate({"edition": edition})
        self.terms = [term for side in sides for term in side.terms]
        for side in sides:
            self._warn_of_unknown(side)
            self._add_unit(side)
        for side in sides:
            self._add_facts(side)
        for term in self._of_kind("detachment"):
            self._add_detachment(term.side, term.value, term if term.fit > Fit.WHOLE else None)
        for term in self._of_kind("rule"):
            self._add_rule(term)
        for term in self._of_kind("modifier"):
            self._add_modifier(term)
        for term in self._of_kind("wounds_left", "wounds_lost"):
            self._add_wounds(term)
        self._set_phase_and_distance()
        setup = self._setup()
        for pick, reason in (each for side in setup.sides.values() for each in side.selection.refused.items()):
            self.warnings.append(f"{pick.label} is not counted. {reason}")
        return setup.matchup

    def _of_kind(self, *kinds: str) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds]

    def _setup(self) -> Setup:
        return self.calculator.prepare(self.matchup)

    def _change(self, matchup: Matchup) -> bool:
        """Takes the new matchup, or warns of what is wrong with it."""
        try:
            setup = self.calculator.prepare(matchup)
            self.calculator.check(setup)
        except BadInput as error:
            self.warnings.append(error.message)
            return False
        self.matchup = setup.matchup
        return True

    def _leave_out(self, term: Term, reason: str) -> None:
        self.warnings.append(f"“{term.typed}” is left out: {reason}.")

    def _warn_of_unknown(self, side: Side) -> None:
        edition = self.matchup.edition
        for term in (term for term in side.terms if term.kind in ("unknown", "missing")):
            legends = self.catalogue.legends_hint(term.typed, edition)
            if term.kind == "missing" and not legends:
                try:
                    self.catalogue.find_datasheet(term.typed, None, edition)
                except NotFound as error:
                    legends = str(error)
            self.warnings.append(legends or f"“{term.typed}” was not understood, and is left out.")
        if side.half.words and not side.sheets and not side.half.missing:
            self.warnings.append(f"No unit was found for the {side.name}.")

    def _add_unit(self, side: Side) -> None:
        terms = [term for term in self.terms if term.side == side.name]
        squads = {}
        for role, sheet in side.sheets.items():
            # A squad's size may be given after its leader's name.
            own = [term for term in terms if role == ("unit" if term.kind in ("size", "models_left") else term.role)]
            named = next(term for term in own if term.kind in ("unit", "leader") and not term.negated)
            namesakes = sum(match.value.name == sheet.name for match in side.half.units) > 1
            if loose_key(named.typed) != loose_key(sheet.name) or namesakes:
                self.notes.append(read_as(named, f"{sheet.title} ({self.catalogue.factions[sheet.faction].name})"))
            squads[role] = SquadBuilder(sheet, self.notes, self.warnings).build(own)
        if side.faction and squads:
            self._change(
                self.matchup.with_side(side.name, **dict(squads.pop("unit")), **squads, faction=side.faction.id)
            )

    def _add_facts(self, side: Side) -> None:
        """A fact among the defender's words is the attacker's if it follows the unit, as in "vs boyz, stationary"."""
        after_unit = False
        for term in side.terms:
            after_unit = term.kind == "unit" or (after_unit and term.words[0].key not in ("that", "which", "who"))
            if term.kind == "charge_roll":
                term.kind, term.value = "fact", "charged"
                self.warnings.append(f"These odds take the “{term.typed}” as made.")
            if term.kind != "fact":
                continue
            if term.value in CIRCUMSTANCES:
                term.side = ""
            elif side.name == "defender" and after_unit and term.value not in _DEFENDERS_FACTS:
                term.side = "attacker"
                self.notes.append(f"Took “{term.typed}” to be about the attacker.")
            elif side.name == "attacker" and term.value == "cover":
                self.notes.append(
                    "The attacker’s cover changes nothing. Put “in cover” after the defender for its own."
                )
            self.matchup = with_facts(self.matchup, [TableFact(term.side, term.value)], not term.negated)

    def _add_detachment(self, side: str, detachment: str, guessed: Term | None = None) -> None:
        self._change(self.matchup.with_side(side, detachments=(*self.matchup.side(side).detachments, detachment)))
        if guessed:
            name = self._setup().sides[side].army.codex.detachments[detachment].name
            self.notes.append(read_as(guessed, f"the {side}’s detachment {name}"))

    def _add_rule(self, term: Term) -> None:
        army, side = self._setup().sides[term.side].army, self.matchup.side(term.side)
        name = term.value.label.replace(": ", "/") if term.value.option else term.value.rule.name
        try:
            pick = find_rule(self.catalogue, army, name, self.matchup.edition, ())
        except BadInput:
            groups = sorted({each.rule.group for each in army.codex.named(name)})
            self._leave_out(term, f"it differs between {listed(groups)}, so name one of them too")
            return
        rule, term.value = pick.rule, pick
        if term.negated:
            if any(held.rule is rule for held in self._setup().sides[term.side].selection.always_on):
                self._change(self.matchup.with_side(term.side, rules_off=(*side.rules_off, rule.id)))
            return
        options = [each for each in self._of_kind("rule") if each.value.rule.id == rule.id and each.value.option]
        if rule.entry.options and not options:
            choice = f"{rule.name} has a choice, and none was named: {listed(list(rule.entry.options), 'or')}."
            (self.notes if rule.effects else self.warnings).append(choice)
        if not self._change(self.matchup.with_side(term.side, rules=(*side.rules, pick.id))):
            return
        groups = sorted(
            {e.rule.group_slug for e in army.codex.named(name) if e.rule.entry.retired == rule.entry.retired}
        )
        meaning = f"the {term.side}’s {pick.label}"
        if groups == [rule.group_slug] and rule.group_slug in army.codex.detachments.keys() - army.detachments:
            self._add_detachment(term.side, rule.group_slug)
            meaning += f", which brings the detachment {rule.group}"
        self.notes.append(read_as(term, meaning))
        if rule.status != "modelled":
            why = "is not modelled in full" if rule.status == "not_modelled" else "does not change these odds"
            self.warnings.append(f"{rule.name} {why}.")

    def _add_modifier(self, term: Term) -> None:
        side, fields, value = term.value
        old = self.matchup.side(side).modifiers
        if term.side == "attacker" and fields in ("invuln", "feel_no_pain", "stealth"):
            self._leave_out(term, "it is among the attacker’s words, and only the defender’s defences count")
            return
        if fields == "abilities":
            value = (*getattr(old, fields), value)
        elif any(field in old.model_dump(exclude_defaults=True) for field in fields.split()):
            self._leave_out(term, "there is already such a modifier")
            return
        self.matchup = self.matchup.with_side(
            side, modifiers=old.model_copy(update=dict.fromkeys(fields.split(), value))
        )
        names = listed([field.replace("_", " ").replace("reroll", "re-roll") for field in fields.split()])
        self.notes.append(read_as(term, f"a manual modifier of the {side}’s ({names})"))

    def _add_wounds(self, term: Term) -> None:
        setup, side = self._setup(), self.matchup.side(term.side)
        if term.side not in setup.sides:
            self._leave_out(term, "it has no unit")
            return
        groups = setup.sides[term.side].army.unit.model_groups
        own = [at for at, group in enumerate(groups) if group.part.role == term.role]
        group, wounds = groups[own[0]], setup.wounds_of(term.side)[own[0]]
        lost = term.value if term.kind == "wounds_lost" else wounds - term.value
        if not 0 <= lost < wounds or group.lost:
            self._leave_out(
                term, "its wounds were given already" if group.lost else f"{group.title} has {wounds} Wounds"
            )
            return
        if term.role == "unit":
            self._change(self.matchup.with_side(term.side, wounds_lost=lost))
        else:
            squad = getattr(side, term.role).model_copy(update={"wounds_lost": lost})
            self._change(self.matchup.with_side(term.side, **{term.role: squad}))
        if sum(each.models for each in groups) > 1:
            self.notes.append(read_as(term, f"one {group.title} with {wounds - lost} of {wounds} wounds left"))

    def _said_phases(self) -> Iterator[tuple[Term, str]]:
        for term in self.terms:
            if term.kind == "phase":
                yield term, term.value
            elif term.kind == "fact" and term.value in _PHASE_OF_FACT and term.side != "defender" and not term.negated:
                yield term, _PHASE_OF_FACT[term.value]
        yield from ((term, "shooting") for term in self._of_kind("distance"))

    def _implied_phase(self, setup: Setup) -> str | None:
        """That of the weapons and the rules that were named, if they agree and the attacker has weapons for it."""
        unit = setup.sides["attacker"].army.unit
        weapons, implied = unit.parts[0].sheet.weapon_by_id, []
        for term in (term for term in self.terms if not term.negated):
            if (term.kind, term.side, term.role) == ("wargear", "attacker", "unit") and term.value in weapons:
                implied.append({"fight" if each.melee else "shooting" for each in weapons[term.value].profiles})
            elif term.kind == "rule" and not term.value.rule.entry.lasts:
                implied.append(term.value.rule.phases & {"shooting", "fight"})
            elif term.kind == "fact" and term.value in ("cover", "stationary"):
                implied.append({"shooting"})
        held = (g.part.sheet.weapon_by_id.get(item) for g in unit.model_groups for item in g.wargear)
        armed = {"fight" if each.melee else "shooting" for weapon in held if weapon for each in weapon.profiles}
        phases = {phase for each in implied if len(each) == 1 for phase in each} & armed
        return phases.pop() if len(phases) == 1 else None

    def _set_phase_and_distance(self) -> None:
        said, setup = list(self._said_phases()), self._setup()
        phase = said[0][1] if said else None
        for term in (term for term, other in said if other != phase):
            self._leave_out(term, f"these odds are for the {said[0][1].title()} phase alone")
            if term.kind == "fact":
                self.matchup = with_facts(self.matchup, [TableFact(term.side, term.value)], False)
        distances = self._of_kind("distance")
        for term in distances[1:]:
            self._leave_out(term, "there is already a distance")
        distance = distances[0].value if distances and phase == "shooting" else None
        self.matchup = self.matchup.model_copy(update={"phase": phase or "shooting", "distance": distance})
        if "attacker" not in setup.sides:
            return
        if phase := phase or self._implied_phase(setup):
            self.matchup = self.matchup.model_copy(update={"phase": phase})
            if distance is None and not {"half-range", "engaged"} & set(self.matchup.situation):
                self.matchup = at_usual_distance(self.calculator, self.matchup)
        else:
            self.matchup = opening(self.calculator, self.matchup)
        shooting = self.matchup.phase == "shooting"
        if not said:
            other = "Add “melee” for the Fight phase" if shooting else "Add “charge” if it charged, or “shooting”"
            self.notes.append(f"Took the {self.matchup.phase.title()} phase. {other}.")
        if shooting and distance is None and self.matchup.distance is not None:
            picks: Sequence[Pick] = setup.sides["attacker"].picks
            inches = min([self.matchup.distance, *(reach(pick.rule) for pick in picks)])
            self.matchup = self.matchup.model_copy(update={"distance": float(inches)})
            self.notes.append(f"Took a distance of {inches:g}″.")
        if not shooting and "cover" in self.matchup.situation:
            self.notes.append("Cover changes nothing in the Fight phase.")
