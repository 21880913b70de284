"""Runs the targets. An input depends only on the seed, its target's name and its number."""

import signal
import traceback
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.fuzz.parsers import PARSERS
from tests.fuzz.routes import Visitor, routes_of

HANG_SECONDS = 6
"""Of CPU time, for one input. A wait that uses none is given ten times as long."""
EXCHANGE_SECONDS = 40
"""An exchange in which the slain strike back has a larger count of work."""
PARSER_INPUTS = 20
"""For each visit to a route, which costs far more."""


class Hang(BaseException):
    """Not an Exception, so that the app cannot catch it."""


class Failure(NamedTuple):
    target: str
    number: int
    sent: object
    error: BaseException

    @property
    def cause(self):
        frames = traceback.extract_tb(self.error.__traceback__)
        ours = [frame for frame in frames if {"webapp", "templates"} & set(Path(frame.filename).parts)] or frames
        return f"{type(self.error).__name__} at {'/'.join(Path(ours[-1].filename).parts[-2:])}:{ours[-1].lineno}"

    def __str__(self):
        return f"{self.target} #{self.number}: {self.cause}: {str(self.error)[:300]!a}\n    {ascii(self.sent)[:1500]}"


@contextmanager
def _alarms(seconds):
    """Gives a function that winds them up."""

    def ring(*_):
        raise Hang(f"it took over {seconds} s")

    def wind(seconds=seconds):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * 10)

    before = {number: signal.signal(number, ring) for number in (signal.SIGPROF, signal.SIGALRM)}
    try:
        yield wind
    finally:
        wind(0)
        for number, handler in before.items():
            signal.signal(number, handler)


def targets(app):
    """By name: a function of a Random that yields each input before it tries it, and its inputs for each count."""
    visitor, catalogue = Visitor(app), app.extensions["catalogue"]
    return {
        **{each.__name__: (lambda rng, each=each: each(rng, catalogue), PARSER_INPUTS) for each in PARSERS},
        "taps": (visitor.taps, 1),
        **{
            f"{method} {rule.rule}": (partial(visitor.visit, method=method, rule=rule), 1)
            for method, rule in routes_of(app)
        },
    }


def fuzz(name, target, seed, count, hang_seconds=None):
    """(How many inputs were tried, the failures)."""
    tried, failures, exchanges = 0, [], name.endswith(("/exchange", "taps"))
    for number in range(count):
        sent = None
        try:
            with _alarms(hang_seconds or (EXCHANGE_SECONDS if exchanges else HANG_SECONDS)) as wind:
                wind()
                for sent in target(Random(f"{seed} {name} {number}")):  # noqa: B007
                    tried += 1
                    wind()
        except (Exception, Hang) as error:
            failures.append(Failure(name, number, sent, error))
    return tried, failures
