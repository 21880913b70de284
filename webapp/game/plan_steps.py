"""A plan's steps as attacks in the game, so that each opens with its running figure and takes a result."""

from collections.abc import Iterator, Sequence

from webapp.advice.focus_lineup import MAX_ATTACKERS
from webapp.advice.plan.drafts import Attack as PlannedAttack
from webapp.advice.plan.plan import Plan
from webapp.edits.edit import edits_between
from webapp.game import choices
from webapp.game.attack import MAX_TRIED, MAX_TRIED_LENGTH, Attack
from webapp.game.plan import GamePlan
from webapp.game.plan_moves import COMMITS
from webapp.matchup.setup import Setup


def edits_to(base: Setup, wanted: Setup) -> list[str]:
    return [str(edit) for edit in edits_between(base.matchup, wanted.matchup)]


def fits_a_matchup(attack: Attack) -> bool:
    steps = len(attack.attackers) * (1 + (attack.mode == "both"))
    return steps <= MAX_ATTACKERS and len(attack.tried) <= MAX_TRIED and len("".join(attack.tried)) <= MAX_TRIED_LENGTH


class PlanSteps:
    def __init__(self, asked: GamePlan, plan: Plan) -> None:
        self.asked, self.plan = asked, plan

    def _edits(self, attack: PlannedAttack) -> list[str]:
        base = self.plan.problem.setups[attack.attacker, attack.defender]
        return [*self.asked.attackers[attack.attacker].edits, *edits_to(base, attack.setup)]

    def _further_targets(self, attack: PlannedAttack) -> Iterator[str]:
        """Their edits say in full which limited rules each has, whatever the game has paid or ended by then."""
        asked, unit = self.asked, self.asked.attackers[attack.attacker].unit
        parts = [step.attack for step in self.plan.steps if asked.attackers[step.attack.attacker].unit is unit]
        limited = [[p.id for p in each.setup.sides["attacker"].on if choices.is_spent(p.rule)] for each in parts]
        listed = {name for member in unit.members for name in member.squad.rules}
        every = [name for name in dict.fromkeys(name for own in limited for name in own) if name not in listed]
        for other, own in zip(parts, limited, strict=True):
            if other is not attack:
                edits = [*self._edits(other), *(f"{'on' if name in own else 'off'}:a.rules={name}" for name in every)]
                yield f"declare.{asked.enemies[other.defender].id}={';'.join(dict.fromkeys(edits))}"

    def _commitments(self, attack: PlannedAttack) -> Iterator[str]:
        """Observers and picked marks are chosen before any attack. An enemy is spotted only when that is needed."""
        asked, unit = self.asked, self.asked.attackers[attack.attacker].unit
        aimed = {s.attack.defender for s in self.plan.steps if asked.attackers[s.attack.attacker].unit is unit}
        hit = [(each, attack.defender) for each in attack.gives]
        for each, defender in (*self.plan.marks, *hit):
            needed = each.kind != "spotted" or defender in aimed or each.giver == attack.attacker
            if each.kind == "spotted" and each.giver is not None:
                yield f"{'spot' if needed else 'observe'}.{asked.attackers[each.giver].unit.id}"
            yield from (f"mark.{asked.enemies[defender].id}={pick.id}" for pick in each.picks if needed)
        yield from self._further_targets(attack)

    def attack(self, attacks: Sequence[PlannedAttack]) -> Attack:
        """For attacks on one defender, in order."""
        units, tried, said = [self.asked.attackers[each.attacker].unit for each in attacks], [], set[str]()
        for unit, each in zip(units, attacks, strict=True):
            new = [text for text in self._commitments(each) if text not in said]
            said.update(text for text in new if not text.startswith("declare."))
            tried += [f"{unit.id}:{edit}" for edit in (*self._edits(each), *[COMMITS + " ".join(new)] * bool(new))]
        return Attack(tuple(units), self.asked.enemies[attacks[0].defender], self.asked.phase, tuple(tried))
