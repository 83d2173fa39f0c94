"""A bench for what is on disk, and `mutate` in short."""

import json

from review_loop.policy.testing import parse_testing
from review_loop.suites.bench import Bench
from review_loop.suites.packages import find_packages


def bench_for(repo, *paths, command=None, **rule):
    head = repo.change().head
    (package,) = find_packages(head, paths, parse_testing({"packages": [rule]}), command).packages
    return Bench(head, package)


def config(*packages, **limits):
    return {".review-loop.yml": json.dumps({"tests": {"packages": packages, "limits": limits}})}


def mutate(repo, *options):
    report = repo.run("mutate", "--format", "json", "--jobs", 1, *options).json("mutate")
    assert report["complete"], report["notes"]
    return report


def outcomes(result):
    return {case.id: case.outcome for case in result.cases}
