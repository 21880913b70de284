"""The size and the wargear that a question gives to one datasheet."""

from collections import Counter
from collections.abc import Sequence

from webapp.matchup.errors import BadInput
from webapp.matchup.model import Squad
from webapp.matchup.squad_edits import with_models_left, with_size, with_wargear
from webapp.matchup.units import living_models, sizes_in_words
from webapp.question.names import Fit
from webapp.question.terms import Term
from webapp.rules.names import listed
from webapp.rules.units.datasheet import Datasheet
from webapp.rules.units.legality import is_legal
from webapp.rules.units.loadout import wargear_counts

MAX_OTHERS = 3


def read_as(term: Term, meaning: str) -> str:
    others = f" It could also be {listed(term.others[:MAX_OTHERS], 'or')}." if term.others else ""
    return f"Read “{term.typed}” as {meaning}{'' if meaning.endswith('!') else '.'}{others}"


def carried(sheet: Datasheet, squad: Squad) -> Counter[str]:
    return wargear_counts(living_models(sheet, squad, ())[0])


class SquadBuilder:
    def __init__(self, sheet: Datasheet, notes: list[str], warnings: list[str]) -> None:
        self.sheet, self.notes, self.warnings = sheet, notes, warnings
        self.squad = Squad(unit=sheet.id)

    def build(self, terms: Sequence[Term]) -> Squad:
        models = self._set_size(terms)
        self._set_wargear([term for term in terms if term.kind == "wargear"])
        for term in (term for term in terms if term.kind == "models_left"):
            if term.value <= self.sheet.sizes[-1] and term.value <= (models or term.value):
                models = term.value
            else:
                self.warnings.append(f"{self.sheet.title} cannot have “{term.typed}”.")
        if models:
            self.squad = with_models_left(self.sheet, self.squad, models)
        size = self.squad.size or self.sheet.sizes[0]
        if models and models < size:
            self.notes.append(f"{self.sheet.title}: {models} left of {size} models.")
        elif not models and len(self.sheet.sizes) > 1:
            self.notes.append(f"{self.sheet.title}: {size} {'models' if size > 1 else 'model'}, the smallest unit.")
        for term in (term for term in terms if term.kind == "profile"):
            chosen = {w.id: each.name for w in self.sheet.weapons for each in w.profiles if each.name in term.value}
            self.squad = self.squad.model_copy(update={"profiles": {**self.squad.profiles, **chosen}})
        return self.squad

    def _set_size(self, terms: Sequence[Term]) -> int | None:
        """Gives the number of models that was asked for, if any."""
        sizes, title = self.sheet.sizes, self.sheet.title
        said = [term.count if term.kind == "unit" else term.value for term in terms if term.kind in ("unit", "size")]
        ends: dict[object, int] = {"most": sizes[-1], "fewest": sizes[0]}
        counts = list(dict.fromkeys(ends.get(each) or int(each) for each in said if each))
        if not counts:
            return None
        models = min(counts[0], sizes[-1])
        if len(counts) > 1:
            self.warnings.append(f"{title} was given several sizes. These odds are for {models}.")
        if counts[0] > models:
            limit = f"has {sizes_in_words(sizes)} models" if models > 1 else "is a single model"
            self.warnings.append(f"{title} {limit}, so these odds are for {models} and not {counts[0]}.")
        self.squad = with_size(self.sheet, self.squad, next(size for size in sizes if size >= models))
        return models

    def _with_most(self, term: Term) -> Squad:
        """As many as the options allow, or one for a single model's weapon that is named in the singular."""
        sheet, item, squad = self.sheet, term.value, self.squad
        size = squad.size or sheet.sizes[0]
        if not carried(sheet, squad)[item]:
            squad = with_wargear(sheet, squad, {item: 1})
        if item not in sheet.checked_wargear or (size == 1 and not term.words[-1].key.endswith("s")):
            return squad
        for _ in range(4 * size):
            count = carried(sheet, squad)[item]
            more = with_wargear(sheet, squad, {item: count + 1})
            if carried(sheet, more)[item] <= count or not is_legal(sheet, size, carried(sheet, more)):
                break
            squad = more
        return squad

    def _set_wargear(self, terms: Sequence[Term]) -> None:
        sheet = self.sheet
        counted = [term for term in terms if term.count is not None or term.negated]
        # Twice, since one swap may undo another.
        for term in (*(term for term in terms if term not in counted), *counted, *counted):
            count = 0 if term.negated else term.count
            try:
                squad = self._with_most(term) if count is None else with_wargear(sheet, self.squad, {term.value: count})
            except BadInput as error:
                self.warnings.append(error.message)
            else:
                self.squad = squad
        counts = carried(sheet, self.squad)
        for term in terms:
            has, wanted = counts[term.value], 0 if term.negated else term.count
            meaning = f"{has} × {sheet.wargear_names[term.value]} for {sheet.title}"
            if has != wanted if wanted is not None else not has:
                self.warnings.append(f"“{term.typed}” did not fit the other wargear. These odds have {meaning}.")
            elif wanted is None or term.fit > Fit.WHOLE or term.role != "unit":
                self.notes.append(read_as(term, meaning))
