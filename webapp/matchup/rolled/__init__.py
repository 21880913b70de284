"""The odds from the middle of a roll. docs/advice.md says what each count includes."""
