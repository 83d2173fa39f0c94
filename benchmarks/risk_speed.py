"""What do the first index, and a route that uses it, cost?

The index is compared with `git log --numstat`. Routes are of ordinary commits, as in `route_speed.py`, with no lessons
and no config, so that history's share is as large as it gets. Each is taken in turns with and without the index.
"""

import argparse
import json
import random
import resource
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median

import risk_common  # noqa: F401
from clones import ENVIRONMENT, Clone, scratch_clone
from pins import main_suffix
from route_speed import is_ordinary
from running import REVIEW_LOOP, timed
from tables import print_table

# isort: split
import psutil

_INDEX = [*REVIEW_LOOP, "risk", "index", "--policy-ref=HEAD"]


def cost(command: Sequence[str], folder: Path) -> tuple[float, float]:
    """Seconds on the clock, and of CPU, with those of its children."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, _ = timed(command, folder)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def peak(command: Sequence[str], folder: Path) -> float:
    """The most megabytes that it and its children held together, looking twenty times a second."""
    most = 0
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as running:
        process = psutil.Process(running.pid)
        while running.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.05)
    if running.returncode:
        raise SystemExit(f"{' '.join(command)} exited {running.returncode}")
    return most / 1e6


def route_ratios(clone: Clone, parent: str, commit: str, runs: int) -> list[float]:
    command = [*REVIEW_LOOP, "route", f"--head={commit}", f"--policy-ref={parent}", "--format=json"]
    if json.loads(timed(command, clone.path)[1])["history"]["state"] != "used":
        raise SystemExit(f"the route of {commit} did not have a whole history")
    index = clone.path / ".git/review-loop/history.sqlite"
    turns = []
    for _ in range(runs):
        aside = index.rename(index.with_suffix(".aside"))
        without = cost(command, clone.path)
        aside.rename(index)
        turns.append((*without, *cost(command, clone.path)))
    clock, cpu, our_clock, our_cpu = map(median, zip(*turns, strict=True))
    return [our_clock / clock, our_cpu / cpu, clock]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=15)
    parser.add_argument("--runs", type=int, default=5, help="of each route, with and without")
    options = parser.parse_args()
    with scratch_clone(options.clone) as clone:
        megabytes = peak(_INDEX, clone.path)  # This also warms the caches.
        shutil.rmtree(clone.path / ".git/review-loop")
        log, index = cost(["git", "log", "--numstat"], clone.path), cost(_INDEX, clone.path)
        again = cost(_INDEX, clone.path)
        size = (clone.path / ".git/review-loop/history.sqlite").stat().st_size / 1e6
        history = clone.mainline()[-301:]
        suffix = main_suffix(clone, history[-1])
        pairs = [pair for pair in pairwise(history) if is_ordinary(clone, *pair, suffix)]
        chosen = random.Random(1).sample(pairs, min(options.commits, len(pairs)))
        clocks, cpus, seconds = zip(*(route_ratios(clone, *pair, options.runs) for pair in chosen), strict=True)
    print(f"{options.clone.resolve().name} at {history[-1][:12]}")
    print(f"git log --numstat: {log[0]:.1f} s. First index: {index[0]:.1f} s. With nothing new: {again[0]:.1f} s.")
    print(f"It held {megabytes:.0f} MB (target: 500), and wrote {size:.0f} MB.")
    print(f"A route without it: {median(seconds) * 1000:.0f} ms.")
    print_table(
        ["What", "Clock", "CPU", "Target"],
        ["First index", f"{index[0] / log[0]:.2f}x", f"{index[1] / log[1]:.2f}x", "1.5x"],
        [f"Route, median of {len(chosen)}", f"{median(clocks):.2f}x", f"{median(cpus):.2f}x", "1.2x"],
        ["Route, worst", f"{max(clocks):.2f}x", f"{max(cpus):.2f}x", ""],
    )


if __name__ == "__main__":
    main()
