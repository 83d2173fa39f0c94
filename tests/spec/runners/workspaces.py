"""A test workspace for what is on disk, and `mutate` in short."""

import json

from review_loop.core.policy.config import parse_suites
from review_loop.spec.runners.packages import find_packages
from review_loop.spec.runners.workspace import SuiteWorkspace


def workspace_for(repo, *paths, command=None, **rule):
    head = repo.change().head
    (package,) = find_packages(head, paths, parse_suites({"packages": [rule]}), command)
    return SuiteWorkspace(head, package)


def config(*packages, **limits):
    return {".review-loop.yml": json.dumps({"tests": {"packages": packages, "limits": limits}})}


def mutate(repo, *options):
    report = repo.run("mutate", "--format", "json", "--jobs", 1, *options).json("mutate")
    assert report["complete"], report["notes"]
    return report


def outcomes(result):
    return {case.id: case.outcome for case in result.cases}
