"""The odds from the middle of a roll. docs/using.md says what each count includes.

- In 11th, another row with identical attacks is still to roll, and its saves are pooled with this row's.
- Failed saves land in allocation order. Where Damage rolls or Feel No Pain decide which save a die meets, the number
  that fail is known only afterwards, so that count is refused.
- Rules judge the defender as it was when targeted: Blast still counts models that an earlier weapon slew. In 10th,
  Devastating Wounds of a finished weapon count as landed.
- A re-roll for the roll just made is still in hand, for this die or a later one.
- A roll or test inside a rule is not asked for. Each result is weighed by how likely it makes the count.
"""
