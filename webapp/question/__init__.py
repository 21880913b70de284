"""Reads a question in one line, such as "10 genestealers vs rhino", as a matchup.

`words` splits the line, `units` finds its two units, `terms` gives every other word a meaning or calls it unknown, and
`building` makes the matchup.
"""

from typing import NamedTuple

from webapp.matchup.calculator import Calculator
from webapp.matchup.model import Matchup
from webapp.question.building import Builder
from webapp.question.phrases import take_edition
from webapp.question.terms import read_sides
from webapp.question.units import split_sides
from webapp.question.words import words_of

MAX_QUESTION = 200


class Question(NamedTuple):
    matchup: Matchup
    """In its shortest form. A side that names no known unit is empty."""
    notes: list[str]
    """What was guessed."""
    warnings: list[str]
    """What was not understood, or could not be used."""


def read_question(calculator: Calculator, text: str, edition: int = 11) -> Question:
    """`edition` holds unless the text names one. Any text gives a `Question`."""
    builder = Builder(calculator)
    if len(text.strip()) > MAX_QUESTION:
        builder.warnings.append(f"A question is limited to {MAX_QUESTION} characters.")
        text = ""
    words, edition = take_edition(words_of(text), edition)
    halves = split_sides(calculator.catalogue, words, edition)
    matchup = builder.build(read_sides(calculator.catalogue, halves, edition), edition)
    return Question(matchup, list(dict.fromkeys(builder.notes)), list(dict.fromkeys(builder.warnings)))
