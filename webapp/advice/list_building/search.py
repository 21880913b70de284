"""Finds the loadouts of one datasheet that are worth solving against a target, and the best of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from math import exp

from webapp.advice.list_building.estimates import Estimator
from webapp.matchup.model import ATTACHED, Attacker, Squad
from webapp.matchup.offers import acts
from webapp.matchup.setup import Setup
from webapp.rules.names import slug
from webapp.rules.resolve.selection import is_switch
from webapp.rules.units.legal_loadouts import Kit, Loadouts, Wargear, loadouts_of
from webapp.rules.units.loadout import default_models, wargear_counts
from webapp.rules.units.own import abilities_of

MAX_SOLVED = 12
"""Loadouts for one unit, target and phase."""
KEPT_CHOICES = 3
TRUST = 0.88
"""An estimate may be off by this much, so a loadout that comes this close to the best is solved too."""

_WANTED = 1000
"""Outweighs any weapon."""
_WELCOME = 1e-5
"""Outweighs none."""
_TIE = (1 + TRUST) / 2


def _share(estimators: Sequence[Estimator], wargear: Wargear, doubted: str = "") -> float:
    """Of a target's wounds, for one model, as a mean over the targets. The `doubted` weapon counts for less."""
    total = 0.0
    for estimator in estimators:
        shares = estimator.model(wargear)
        total += sum(shares.values()) - (1 - TRUST) * shares.get(doubted, 0)
    return total / len(estimators)


class LoadoutSearch:
    """For the unit, its leader or its support, at the size that it has in `setup`, and in that phase."""

    def __init__(self, setup: Setup, role: str = "unit", defending: bool = False) -> None:
        army, melee = setup.sides["attacker"].army, setup.setting.melee
        self.attacker, self.role = setup.matchup.attacker, role
        self.part = part = next(part for part in army.unit.parts if part.role == role)
        sheet, picked = part.sheet, {pick.rule.id for pick in setup.sides["attacker"].picks}
        named: list[frozenset[str]] = []
        for rule in abilities_of(sheet, army.codex_of[part]):
            counts = rule.id in picked or not is_switch(rule) or rule.on_when
            effects = [each for each in rule.all_effects if counts and acts(each, not defending, melee)]
            named += [rule.wargear_ids] * bool(effects and rule.entry.kind == "wargear")
            named += [frozenset(f.names) for each in effects for f in each.facts if f.name in ("carrying", "has")]
            counted = (change.per.of for each in effects for change in each.changes if change.per)
            named += [frozenset([each.partition(":")[2]]) for each in counted]
        known = frozenset(sheet.wargear_names)
        self._ruled = [items for items in dict.fromkeys(each & known for each in named) if items]
        """Each set of wargear that some rule gives or asks for. Estimates know nothing of these."""
        weapons = (each.id for each in sheet.weapons if not defending and any(p.melee == melee for p in each.profiles))
        self._priced = sorted(known.intersection(sheet.wargear_prices))
        self.loadouts = loadouts_of(sheet, part.size, frozenset(weapons).union(self._priced, *self._ruled))
        self._default = wargear_counts(default_models(sheet, part.size))
        others = (army.unit.price(other) for other in army.unit.parts if other is not part)
        self._fixed_points = sum(filter(None, (sheet.cost(part.size), *others)))
        self._equipped: dict[Wargear, Attacker] = {}

    def equipped(self, wargear: Wargear) -> Attacker:
        """The same object for the same wargear, so that it is looked up once."""
        if wargear not in self._equipped:
            counts, side = Counter(wargear), self.attacker
            change = {"wargear": None if counts == self._default else dict(counts)}
            squad: Squad | None = getattr(side, self.role) if self.role in ATTACHED else None
            changed = side.model_copy(update={self.role: squad.model_copy(update=change)} if squad else change)
            self._equipped[wargear] = side if changed == side else changed
        return self._equipped[wargear]

    @cached_property
    def _optional(self) -> frozenset[str]:
        """The wargear of which some loadouts have more than others."""
        kits = self.loadouts.kits
        usual = {kit.row: Counter(kit.wargear) for kit in reversed(kits)}
        varying = {item for kit in kits for item, _ in Counter(kit.wargear).items() ^ usual[kit.row].items()}
        return self.loadouts.matters & (varying if len(usual) == 1 else {item for k in kits for item in k.wargear})

    def _narrowed(self, estimators: Sequence[Estimator], wanted: frozenset[str]) -> Loadouts:
        """Where one model has too many kits to list, each option keeps only its strongest weapons."""
        if self.loadouts.whole:
            return self.loadouts
        sheet, kept, offered = self.part.sheet, set(wanted), set[str]()
        for option in sheet.options:
            choices = [tuple(map(slug, choice)) for choice in option.choices]
            choices.sort(key=lambda choice: -_share(estimators, choice))
            offered.update(*choices)
            kept.update(*choices[:KEPT_CHOICES])
        shunned = sorted(offered.intersection(sheet.weapon_by_id) - kept)
        return loadouts_of(sheet, self.part.size, self.loadouts.matters, tuple(shunned))

    def _per_point(self, share: float, wargear: Wargear) -> float:
        """A target has only so many wounds to lose, so the last of a large share count for little."""
        extra = sum(self.part.sheet.wargear_prices[item] * wargear.count(item) for item in self._priced)
        return (1 - exp(-share - share * share / 2)) / max(1, self._fixed_points + extra)

    def _ranked(
        self, estimators: Sequence[Estimator], doubted: str = "", wanted: frozenset[str] = frozenset()
    ) -> list[tuple[float, Wargear]]:
        """The best loadout at each price, with its estimate for each point. Best first.

        It has all that it can of the `wanted` wargear, and then any other wargear with a rule that costs it nothing.
        """
        bonuses = dict.fromkeys(chain(*self._ruled), _WELCOME) | dict.fromkeys(wanted, _WANTED)

        def score(kit: Kit) -> float:
            bonus = sum(bonuses.get(item, 0) for item in kit.wargear) if wanted else 0
            return _share(estimators, kit.wargear, doubted) + bonus

        found = self._narrowed(estimators, wanted).best(score, self._priced)
        most = round(found[0].score / _WANTED) * _WANTED if wanted else 0
        ranked = [(self._per_point(total - most, wargear), wargear) for total, wargear in found if total > most - 1]
        return sorted(ranked, key=lambda each: -each[0])

    def _runners_up(self, estimators: Sequence[Estimator], top: float, best: Wargear) -> list[tuple[float, Wargear]]:
        """For a single model, the kits that all but tie. A mix of weapons can waste less damage than either alone."""
        kits = self.loadouts.kits if self.part.size == 1 and self.loadouts.whole else []
        rivals = (kit.wargear for kit in kits if len(kit.wargear) == len(best) and kit.wargear != best)
        rated = [(self._per_point(_share(estimators, each), each), each) for each in rivals]
        return sorted((each for each in rated if each[0] > _TIE * top), reverse=True)[:1]

    def _worth_solving(self, estimators: Sequence[Estimator]) -> Iterator[Wargear]:
        (top, best), *other_prices = self._ranked(estimators)
        yield best
        yield from (self._ranked(estimators, wanted=items)[0][1] for items in self._ruled if items & self._optional)
        close = [(value, wargear) for value, wargear in other_prices[:2] if value > _TIE * top]
        close += [self._ranked(estimators, item)[0] for item in dict.fromkeys(best) if item in self._optional]
        close += self._runners_up(estimators, top, best)
        yield from (wargear for _, wargear in sorted(close, key=lambda each: -each[0]))

    @cached_property
    def _few(self) -> list[Wargear] | None:
        """Every loadout, if there are few and rules make estimates doubtful."""
        return self.loadouts.every(MAX_SOLVED) if any(items & self._optional for items in self._ruled) else None

    def candidates(self, setups: Sequence[Setup]) -> list[Wargear]:
        """The loadouts that may do most for their points against those targets together."""
        if self.loadouts.is_fixed:
            return [tuple(sorted(self._default.elements()))]
        if self._few:
            return self._few
        return list(dict.fromkeys(self._worth_solving([Estimator(each, self.role) for each in setups])))[:MAX_SOLVED]

    def varied(self, setups: Sequence[Setup]) -> list[Wargear]:
        """The best for all the targets and for each, and then the best with the most of each piece of wargear."""
        estimators = [Estimator(each, self.role) for each in setups]
        found = [wargear for _, wargear in self._ranked(estimators)[:2]]
        in_turn = zip_longest(*(self._worth_solving([each]) for each in estimators), fillvalue=found[0])
        found += next(in_turn)
        found += [self._ranked(estimators, wanted=frozenset([item]))[0][1] for item in sorted(self._optional)]
        found += chain(*in_turn)
        return list(dict.fromkeys(found))
