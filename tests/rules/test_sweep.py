import random

from tests.sweep import jobs, sweep


def test_a_seeded_slice_of_the_datasheets_solves_with_each_offered_rule(catalogue):
    results = [sweep(catalogue, job) for job in sorted(random.Random(3).sample(jobs(catalogue), 40))]
    assert [failure for _, failures in results for failure in failures] == []
    assert sum(solved for solved, _ in results) > 1000
