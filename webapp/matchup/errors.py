"""Bad input, with the path of the field at fault."""

import re

from pydantic import ValidationError

from webapp.rules.names import did_you_mean

Path = tuple[str | int, ...]

_LABELS = {
    **{"attacker": "attacker’s", "defender": "defender’s", "weapons": "weapon", "models": "model"},
    **{"ap": "AP", "skill": "BS/WS", "own_rule": "own rule, line", "modifiers": "modifier", "abilities": "ability"},
}
_PROBLEMS = (
    ("^Input should be a valid integer[^.]*", "it must be a whole number"),
    ("^Input should be a valid number[^.]*", "it must be a number"),
    (r"^Input should be less than or equal to (-?\d+)", r"it must be \1 or less"),
    (r"^Input should be greater than or equal to (-?\d+)", r"it must be \1 or more"),
    ("^Input should be", "it must be"),
)


class BadInput(ValueError):
    """`path` leads to the value at fault, as in ("attacker", "rules", 0)."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path, self.message = path, message

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))

    @property
    def in_words(self) -> str:
        """The message for a page, which names the field as its label does."""
        if not self.message.startswith(f"{self.field}: "):
            return self.message
        names = (str(part + 1) if isinstance(part, int) else _LABELS.get(part, part) for part in self.path)
        label = " ".join(names).replace("_", " ")
        problem = self.message.removeprefix(f"{self.field}: ")
        for pattern, words in _PROBLEMS:
            problem = re.sub(pattern, words, problem)
        return f"{label[0].upper()}{label[1:]}: {problem}"


def shortened(value: object) -> str:
    text = str(value).encode(errors="replace").decode()
    return text if len(text) <= 60 else f"{text[:57]}…"


def first_mistake(error: ValidationError, known_fields: frozenset[str] = frozenset()) -> BadInput:
    first = error.errors(include_url=False)[0]
    path = tuple(part if isinstance(part, int) else shortened(part) for part in first["loc"] if part != "[key]")
    name = ".".join(map(str, path)) or "the request"
    if first["type"] == "extra_forbidden":
        return BadInput(path, f"There is no field “{name}”.{did_you_mean(str(path[-1]), known_fields - {path[-1]})}")
    if first["type"] == "missing":
        return BadInput(path, f"“{name}” is missing.")
    problem = first["msg"].removeprefix("Value error, ").rstrip(".")
    if first["type"] in ("model_type", "dict_type"):
        problem = "it must be an object"
    problem = problem.replace("Tuple", "The list").replace("valid tuple", "list").replace(" after validation", "")
    plain = first["type"] != "value_error" and isinstance(first["input"], str | int | float)
    given = f" It was “{shortened(first['input'])}”." if plain else ""
    return BadInput(path, f"{name}: {problem}{'' if problem.endswith('?') else '.'}{given}")
