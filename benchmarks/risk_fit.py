"""Finds the weights in `router/risk/score.py`, and shows how they do on a repository that was left out of the fit.

A commit is faulty if a later fix or revert removed a line that it wrote, and half so if only in a test. The sample is
of commits that change source, in at most 100 files. It leaves out the first fifth of the history, and the last eighth.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from math import exp
from operator import mul
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from clones import scratch_clone
from risk_common import auc
from risk_szz import SOURCES, blames
from tables import print_table

# isort: split
from review_loop.core.change.build import change_between
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.router.history.build import build_index
from review_loop.router.history.query import open_history
from review_loop.router.risk.file_history import file_histories
from review_loop.router.risk.score import RiskFeatures, features_of

_RIDGE = 0.01  # For each commit. It shares weight among features that say much the same.


class Sample(NamedTuple):
    features: Sequence[float]
    lines_added: int
    labels: Sequence[bool]  # Whether it is blamed for any source, and for source that is not a test or a sample.


def samples(folder: Path, most: int) -> Iterator[Sample]:
    repository = Repository(folder)
    head = repository.run("rev-parse", "HEAD")
    build_index(repository, head)
    history = open_history(repository, head)
    assert history
    commits = {commit.oid: commit for commit in history.commits()}
    blamed = blames(folder, lambda oid: commits[oid].is_fault)
    mainline = [commits[oid] for oid in repository.run("rev-list", "--first-parent", "--no-merges", head).split()]
    pool = [
        each for each in mainline[len(mainline) // 8 : len(mainline) * 4 // 5] if each.files <= 100 and not each.gap
    ]
    pool = [each for each in pool if any(path.endswith(SOURCES) for path in history.paths_in([each]))]
    for commit in random.Random(1).sample(pool, min(most, len(pool))):
        at_commit = history.at(commit.oid)
        if at_commit and at_commit.parent and (before := history.at(at_commit.parent)):
            change = change_between(repository, at_commit.parent, commit.oid)
            added = sum(file.added_count for file in change.files)
            roles = set(map(role_of_path, blamed[commit.oid]))
            features = features_of(file_histories(change, frozenset(), before), before.now)
            yield Sample(features, added, (bool(roles), Role.CODE in roles))


def fit(groups: Sequence[Sequence[Sample]]) -> tuple[list[float], float]:
    """Weights that are not below zero, by Newton's method. Each repository has its own bias; this gives their mean."""
    width = len(RiskFeatures._fields)
    rows = [[*x.features, *(float(other is group) for other in groups)] for group in groups for x in group]
    labels = [sum(x.labels) / 2 for group in groups for x in group]
    columns = list(zip(*rows, strict=True))
    weights = [0.0] * len(columns)
    for _ in range(7):
        chances = [1 / (1 + exp(-_dot(row, weights))) for row in rows]
        errors = [chance - label for chance, label in zip(chances, labels, strict=True)]
        slopes = [_dot(column, errors) for column in columns]
        scaled = [[x * p * (1 - p) for x, p in zip(column, chances, strict=True)] for column in columns]
        curves = [[_dot(one, other) for other in columns] for one in scaled]
        for at in range(width):
            slopes[at] += _RIDGE * len(rows) * weights[at]
            curves[at][at] += _RIDGE * len(rows)
        steps = [0.0] * len(columns)
        for at in [*range(len(columns))] * 1000:
            step = steps[at] - (slopes[at] + _dot(curves[at], steps)) / curves[at][at]
            steps[at] = max(step, -weights[at]) if at < width else step
        weights = [weight + step for weight, step in zip(weights, steps, strict=True)]
    return weights[:width], mean(weights[width:])


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--commits", type=int, default=1000, help="of each clone")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the samples, for the next run")
    options = parser.parse_args()
    groups = {}
    for source in options.clones:
        name = source.resolve().name
        cached = options.keep and options.keep / f"{name}.json"
        if cached and cached.exists():
            groups[name] = list(map(Sample._make, json.loads(cached.read_bytes())))
            continue
        with scratch_clone(source, files=False) as clone:
            groups[name] = list(samples(clone.path, options.commits))
        if cached:
            cached.write_bytes(json.dumps(groups[name]).encode())
    rows = []
    for name, group in groups.items() if len(groups) > 1 else ():
        weights, _ = fit([other for other in groups.values() if other is not group])
        rankings = [each.lines_added for each in group], [_dot(each.features, weights) for each in group]
        aucs = (auc(ranking, [each.labels[kind] for each in group]) for kind in (0, 1) for ranking in rankings)
        rows.append([name, len(group), *(f"{each:.3f}" for each in aucs)])
    print_table(["Left out", "Commits", "Any source: lines added", "Score", "Code: lines added", "Score"], *rows)
    weights, bias = fit(list(groups.values()))
    print(f"BIAS = {bias:.2f}\nWEIGHTS = {RiskFeatures(*(round(weight, 2) for weight in weights))}")


if __name__ == "__main__":
    main()
