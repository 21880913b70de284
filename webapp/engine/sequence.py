"""Batches resolved one after another, with the mortal wounds that wait for the last of them (10th edition)."""

from collections.abc import Sequence
from math import prod

import numpy as np

from webapp.engine.arena import Arena
from webapp.engine.batch import Batch
from webapp.engine.steps import Step
from webapp.engine.target import Floats


def cost(arena: Arena, batches: Sequence[Batch]) -> tuple[float, int]:
    """The work of the sequence, and the size of the largest array that it needs."""
    work, cells = 0.0, 0
    waits: list[int] = []
    last = None
    for batch in batches:
        more, largest = batch.cost(prod(waits))
        work, cells = work + more, max(cells, largest)
        salvo = batch.parts[0][2]
        for step, length in zip(batch.waiting, salvo.shape[salvo.landing :], strict=False):
            waits.append(waits.pop() + length if step is last else length)
            last = step
    return work + (last.work_for(1, prod(waits) * arena.rows) if last else 0), cells


def run(arena: Arena, vectors: Floats, batches: Sequence[Batch], notes: list[Floats] | None = None) -> Floats:
    """Lands the batches. `notes` gains, for each, its stage means, what `Arena.read` gained, and its likeliest case."""
    waiting: list[tuple[Step, list[int]]] = []
    before = arena.read(vectors) if notes is not None else np.zeros(5)
    first = len(notes or ())
    for number, batch in enumerate(batches):
        means, case = batch.means(vectors) if notes is not None else (before, 0)
        vectors = (
            batch(vectors)
            if waiting or not batch.has_matrix
            else vectors.ravel().dot(batch.matrix).reshape(vectors.shape)
        )
        for step in batch.waiting:
            if waiting and waiting[-1][0] is step:
                vectors = _added(vectors, len(waiting) - 1)
                waiting[-1][1].append(first + number)
            else:
                waiting.append((step, [first + number]))
        if notes is not None:
            after = arena.read(vectors)
            notes.append(np.concatenate([means, after - before, [case]]))
            before = after
    for step, senders in waiting:
        vectors = step.gather(np.ascontiguousarray(vectors))
        if notes is not None:
            after = arena.read(vectors)
            sent = np.array([notes[sender][3] + notes[sender][4] + 1e-300 for sender in senders])
            for sender, share in zip(senders, sent / sent.sum(), strict=True):
                notes[sender][5:10] += share * (after - before)
            before = after
    return vectors


def _added(vectors: Floats, axis: int) -> Floats:
    """Merges two neighbouring counts into their sum."""
    both = np.moveaxis(vectors, (axis, axis + 1), (0, 1))
    total = np.zeros((both.shape[0] + both.shape[1] - 1, *both.shape[2:]))
    for count, part in enumerate(both):
        total[count : count + len(part)] += part
    return np.moveaxis(total, 0, axis)
