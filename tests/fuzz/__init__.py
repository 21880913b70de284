"""Seeded, structure-aware fuzzing of our parsers and of every route.

It mutates sound input in-process, and follows the forms and links of the pages that it gets. An input depends only on
the seed, its target and its number. It reports an exception, a status of 500 or more, an input that takes too much CPU,
a visitor's text that comes back as markup, and JSON with a NaN or with chances that do not sum to 1.

    python -m tests.fuzz 2 200 'GET /focus' --trace
"""
