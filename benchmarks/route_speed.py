"""How long does `route` take on an ordinary commit, beside the least that any Python tool of its kind must do?

An ordinary commit is a recent one that edits source code, in at most 10 files and 300 lines. It is checked out and
routed from disk. The protected branch is its parent, with lessons pinned across the history before it.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median

from clones import Clone, scratch_clone
from fingerprints import fingerprinted
from pins import Pin, lessons_file, main_suffix, sample_pins
from running import REVIEW_LOOP, installed_packages, timed
from tables import print_table

_BASELINE = """
import sys
sys.path[:0] = sys.argv[2:]
import git, markdown_it, subprocess, yaml
subprocess.run(["git", "diff", sys.argv[1]], check=True)
"""
# A child starts with the peak of the process that forked it, so the one that asks must be small.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
_CONFIG = """\
floor:
  - paths: ["**/engine/**", "**/migrations/**"]
    level: high
    why: everything else rests on it
approvals: {low: 1, medium: 1, high: 2}
people: {teacher: "@teacher"}
"""
_RECENT = 300


def is_ordinary(clone: Clone, parent: str, commit: str, suffix: str) -> bool:
    rows = [row.split("\t") for row in clone.git("diff", "--numstat", parent, commit).splitlines()]
    lines = sum(int(number) for row in rows for number in row[:2] if number.isdigit())
    return len(rows) <= 10 and lines <= 300 and any(row[2].endswith(suffix) for row in rows)


def commands(clone: Clone, parent: str, pins: list[Pin], packages: list[str]) -> dict[str, list[str]]:
    clone.check_out(parent)
    as_added = [f"{pin} {text.split()[-1]}" for pin, text in zip(pins, fingerprinted(clone, pins), strict=True)]
    route = [*REVIEW_LOOP, "route", "--policy-ref"]
    return {
        "baseline": [sys.executable, "-c", _BASELINE, parent, *packages],
        "route, typed pins": [*route, clone.commit(lessons_file(pins))],
        "route": [*route, clone.commit(lessons_file(pins, as_added))],
        "route, with a config": [*route, clone.commit({".review-loop.yml": _CONFIG})],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--lessons", type=int, default=100)
    parser.add_argument("--runs", type=int, default=5, help="of each command on each commit, taken in turns")
    parser.add_argument("--against", type=Path, action="append", default=[], help="another checkout of review-loop")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    seconds: dict[str, list[float]] = defaultdict(list)
    peaks: dict[str, int] = defaultdict(int)
    in_scope = []
    with scratch_clone(options.clone) as clone, tempfile.TemporaryDirectory() as folder:
        timed([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, "gitpython"], clone.path)
        packages = [installed_packages(), folder]
        history = clone.mainline()
        suffix = main_suffix(clone, history[-1])
        recent = range(max(1, len(history) - _RECENT), len(history))
        ordinary = [at for at in recent if is_ordinary(clone, history[at - 1], history[at], suffix)]
        if not ordinary:
            raise SystemExit("this clone has no ordinary recent commit; if it is shallow, run: git fetch --unshallow")
        for at in chance.sample(ordinary, min(options.commits, len(ordinary))):
            pins = sample_pins(clone, history[:at], suffix, options.lessons, chance)
            contenders = commands(clone, history[at - 1], pins, packages)
            for checkout, name in product(options.against, ("route", "route, with a config")):
                launcher = [sys.executable, str(checkout.resolve() / "scripts/review-loop")]
                contenders[f"{name}, in {checkout.name}"] = [*launcher, *contenders[name][len(REVIEW_LOOP) :]]
            clone.check_out(history[at])
            in_scope.append(len(json.loads(timed([*contenders["route"], "--format=json"], clone.path)[1])["lessons"]))
            for name, command in contenders.items():  # This also warms the caches.
                peaks[name] = max(peaks[name], int(timed([sys.executable, "-c", _PEAK, *command], clone.path)[1]))
            turns = [[timed(command, clone.path)[0] for command in contenders.values()] for _ in range(options.runs)]
            for name, times in zip(contenders, zip(*turns, strict=True), strict=True):
                seconds[name].append(median(times))
    print(f"{options.clone.resolve().name} at {history[-1][:12]}, {options.lessons} lessons, seed {options.seed}")
    print(f"{len(in_scope)} of the {len(ordinary)} ordinary commits among the last {len(recent)}")
    print(f"Lessons in scope of each: {sorted(in_scope)}")
    rows = []
    for name, medians in seconds.items():
        ratios = [time / least for time, least in zip(medians, seconds["baseline"], strict=True)]
        spread = f"{median(ratios):.2f}x", f"{max(ratios):.2f}x"
        rows.append([name, f"{median(medians) * 1000:.0f}", *spread, f"{peaks[name] / 1e6:.0f}"])
    print_table(["What", "Median ms", "Median ratio (target: 2x)", "Worst ratio", "Peak MB (target: 150)"], *rows)
    for checkout, name in product(options.against, ("route", "route, with a config")):
        pairs = zip(seconds[name], seconds[f"{name}, in {checkout.name}"], strict=True)
        print(f"{name}: {median(ours / theirs for ours, theirs in pairs):.2f}x the time that {checkout.name} takes")


if __name__ == "__main__":
    main()
