"""How much do many lessons slow `route` down, when half of them have triggers?

Each ordinary commit is routed from disk, with no lessons and with each number of them on its parent. A lesson's title
and why are commit subjects, and its evidence is pinned in the last commits before the change. One with a trigger covers
the whole language, and its patterns are calls that the project's own code makes.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from clones import Clone, scratch_clone
from fingerprints import fingerprinted
from pins import KINDS, Pin, main_suffix, sample_pins
from route_speed import is_ordinary
from running import REVIEW_LOOP, timed
from tables import print_table

_RECENT = 300
_TARGETS = {200: "1.5x", 2000: "4x"}


def call_patterns(clone: Clone, commit: str, suffix: str) -> list[str]:
    source = "".join(map(clone.text, clone.files(commit, suffix).values()))
    methods, functions = (set(re.findall(rf"{before}([a-z]\w{{3,}})\(", source)) for before in (r"\w\.", "= "))
    return sorted([*(f"$X.{name}($$$)" for name in methods), *(f"{name}($$$)" for name in functions)])


def write_lessons(clone: Clone, pins: Sequence[Pin], commit: str, suffix: str, chance: random.Random) -> list[str]:
    subjects = re.sub(r"[^\w\n]+", " ", clone.git("log", "--format=%s", commit)).splitlines()
    patterns, lessons = call_patterns(clone, commit, suffix), []
    for number, (pin, evidence) in enumerate(zip(pins, fingerprinted(clone, pins), strict=True), 1):
        scope, when = pin.path, ""
        if number % 2:
            first, second = chance.sample(patterns, 2)
            scope, when = f"**/*{suffix}", f"- when: `{first}`, {chance.choice(['', 'removes '])}`{second}`\n"
        lessons.append(
            f"## L-{number:03} {chance.choice(subjects)}\n- scope: {scope}\n- kind: {chance.choice(KINDS)}\n{when}"
            f"- why: {'. '.join(chance.sample(subjects, 3))}.\n- evidence: {pin} {evidence.split()[-1]}\n"
            "- taught by: @teacher, 2025-01-01\n- status: active\n"
        )
    return lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=10)
    parser.add_argument("--runs", type=int, default=5, help="of each command on each commit, taken in turns")
    parser.add_argument("--age", type=int, default=50, help="pins are up to this many commits old")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    seconds: dict[int, list[float]] = defaultdict(list)
    applied: dict[int, list[int]] = defaultdict(list)
    with scratch_clone(options.clone) as clone:
        history = clone.mainline()
        suffix = main_suffix(clone, history[-1])
        recent = range(max(1, len(history) - _RECENT), len(history))
        ordinary = [at for at in recent if is_ordinary(clone, history[at - 1], history[at], suffix)]
        for at in chance.sample(ordinary, min(options.commits, len(ordinary))):
            parent = history[at - 1]
            pins = sample_pins(clone, history[:at][-options.age :], suffix, max(_TARGETS), chance)
            lessons, rules = write_lessons(clone, pins, parent, suffix, chance), {0: parent}
            for number in _TARGETS:
                clone.check_out(parent)
                rules[number] = clone.commit({"REVIEW-LESSONS.md": "\n".join(lessons[:number])})
            clone.check_out(history[at])
            routes = {number: [*REVIEW_LOOP, "route", "--policy-ref", commit] for number, commit in rules.items()}
            for number, route in routes.items():  # This also warms the caches.
                applied[number].append(len(json.loads(timed([*route, "--format=json"], clone.path)[1])["lessons"]))
            turns = [[timed(route, clone.path)[0] for route in routes.values()] for _ in range(options.runs)]
            for number, times in zip(routes, zip(*turns, strict=True), strict=True):
                seconds[number].append(median(times))
    print(f"{options.clone.resolve().name} at {history[-1][:12]}, {len(seconds[0])} commits, seed {options.seed}")
    rows = []
    for number, times in seconds.items():
        ratios = [time / least for time, least in zip(times, seconds[0], strict=True)]
        figures = f"{median(applied[number]):g}", f"{median(times) * 1000:.0f}", f"{median(ratios):.2f}x"
        rows.append([str(number), *figures, f"{max(ratios):.2f}x", _TARGETS.get(number, "")])
    print_table(["Lessons", "That apply", "Median ms", "Median ratio", "Worst ratio", "Target"], *rows)


if __name__ == "__main__":
    main()
