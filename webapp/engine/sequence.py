"""Batches resolved one after another, with the mortal wounds that wait for the last of them (10th edition)."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from webapp.engine.batch import Batch
from webapp.engine.layout import VectorLayout
from webapp.engine.limits import CALL
from webapp.engine.pools import FEW_FACTORS, factors
from webapp.engine.target import Floats
from webapp.engine.transitions import Transition


def _worth_factoring(layout: VectorLayout, vectors: int) -> bool:
    """Whether to compress so many vectors into a few. The upper bounds cap the work if that fails."""
    return 2 * FEW_FACTORS < vectors <= 1000 and layout.rows * layout.size <= 400


def cost(layout: VectorLayout, batches: Sequence[Batch], start: Floats | None = None) -> tuple[float, int]:
    """The work of the sequence, and the size of the largest array that it needs."""
    work, cells = 0.0, 0
    waits: list[int] = []
    last = None
    for number, batch in enumerate(batches):
        resolved, vectors = batch.parts[0][2], prod(waits)
        if start is not None and not number:
            more, largest = batch.cost_from(start)
        elif _worth_factoring(layout, vectors):
            more, largest = batch.cost(FEW_FACTORS)
            after = (
                vectors * prod(resolved.shape[resolved.landing :] if batch.waiting else ()) * layout.rows * layout.size
            )
            more, largest = more + 10 * after + 3000 * CALL, max(largest, after // 2)
        else:
            more, largest = batch.cost(vectors)
        work, cells = work + more, max(cells, largest)
        for transition, length in zip(batch.waiting, resolved.shape[resolved.landing :], strict=False):
            waits.append(waits.pop() + length if transition is last else length)
            last = transition
    return work + (last.work_for(1, prod(waits) * layout.rows) if last else 0), cells


def run(layout: VectorLayout, vectors: Floats, batches: Iterable[Batch], notes: list[Floats] | None = None) -> Floats:
    """Lands the batches in order.

    `notes` gains an array for each: its mean attacks, hits and wounds, what it added to `VectorLayout.read`, and its
    likeliest case.
    """
    waiting: list[tuple[Transition, list[int]]] = []
    before = layout.read(vectors) if notes is not None else np.zeros(5)
    first = len(notes or ())
    for number, batch in enumerate(batches):
        means, case = batch.means(vectors) if notes is not None else (before, 0)
        vectors = _landed(layout, batch, vectors)
        for transition in batch.waiting:
            if waiting and waiting[-1][0] is transition:
                vectors = _added(vectors, len(waiting) - 1)
                waiting[-1][1].append(first + number)
            else:
                waiting.append((transition, [first + number]))
        if notes is not None:
            after = layout.read(vectors)
            notes.append(np.concatenate([means, after - before, [case]]))
            before = after
    for transition, senders in waiting:
        vectors = transition.gather(np.ascontiguousarray(vectors))
        if notes is not None:
            after = layout.read(vectors)
            sent = np.array([notes[sender][3] + notes[sender][4] + 1e-300 for sender in senders])
            for sender, share in zip(senders, sent / sent.sum(), strict=True):
                notes[sender][5:10] += share * (after - before)
            before = after
    return vectors


def _landed(layout: VectorLayout, batch: Batch, vectors: Floats) -> Floats:
    waits, shape = vectors.shape[:-2], vectors.shape[-2:]
    if not waits and batch.has_matrix:
        after: Floats = vectors.ravel().dot(batch.matrix)
        return after.reshape(shape)
    if not _worth_factoring(layout, prod(waits)):
        return batch(vectors)
    # The counts that wait say little of the defender's state, so a few vectors hold all of them, to rounding.
    mix, basis = factors(vectors.reshape(prod(waits), -1))
    after = batch(np.ascontiguousarray(basis.T).reshape(-1, *shape))
    return (mix @ after.reshape(len(after), -1)).reshape(*waits, *after.shape[1:])


def _added(vectors: Floats, axis: int) -> Floats:
    """Merges two neighbouring counts into their sum."""
    both = np.moveaxis(vectors, (axis, axis + 1), (0, 1))
    total = np.zeros((both.shape[0] + both.shape[1] - 1, *both.shape[2:]))
    for count, part in enumerate(both):
        total[count : count + len(part)] += part
    return np.moveaxis(total, 0, axis)
