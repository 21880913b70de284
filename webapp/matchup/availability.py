"""What is known of the rules that each side may use just now."""

from webapp.rules.book import Rule
from webapp.rules.codex import Pick


class Availability:
    """Outside a game nothing is known, so all is allowed. `side` is "attacker" or "defender"."""

    def has(self, side: str, rule: Rule) -> bool:
        """Whether the army has the unit that lends the rule, or the enhancement."""
        return True

    def paid(self, side: str, rule: Rule) -> bool:
        return False

    def refusal(self, side: str, pick: Pick) -> str:
        """Why it cannot be used, such as its being used up, or nothing."""
        return ""
