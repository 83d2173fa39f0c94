"""Is evidence called fresh or stale rightly, over a project's real history?

A quarter of the ranges are pinned anywhere in the history and checked at the tip. Most of those are long gone, so the
rest are checked at a random commit, having been pinned up to 20, 100 or 500 mainline commits before it.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from clones import Clone, scratch_clone
from evidence import FINGERPRINT, TYPED, answers, describe
from oracle import FRESH, STALE, Fate, Oracle
from pins import Pin, main_suffix, sample_pins
from tables import print_table, share

_ROUND = 25
_REACHES = (None, 20, 100, 500)


def rounds(clone: Clone, suffix: str, count: int, chance: random.Random) -> Iterator[tuple[str, list[Pin]]]:
    """Each commit to check at, with the pins to check there."""
    commits = [commit for commit in clone.mainline() if clone.files(commit, suffix)]
    if len(commits) < 2:
        raise SystemExit("this clone has no history to sample; if it is shallow, run: git fetch --unshallow")
    for number, done in enumerate(range(0, count, _ROUND)):
        reach = _REACHES[number % len(_REACHES)]
        at = chance.randrange(1, len(commits)) if reach else len(commits) - 1
        earlier = commits[max(0, at - reach) if reach else 0 : at]
        yield commits[at], sample_pins(clone, earlier, suffix, min(_ROUND, count - done), chance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--ranges", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--details", type=Path, help="write the lines of each disagreement and undecided range here")
    options = parser.parse_args()
    counts: Counter[tuple[Fate, str, bool]] = Counter()
    wrong, details = [], []
    with scratch_clone(options.clone) as clone:
        suffix = main_suffix(clone, "HEAD")
        print(f"{options.clone.resolve().name} at {clone.mainline()[-1][:12]}, {suffix} files, seed {options.seed}")
        for target, pins in rounds(clone, suffix, options.ranges, random.Random(options.seed)):
            oracle, ways = Oracle(clone, target, suffix), answers(clone, target, pins)
            for index, pin in enumerate(pins):
                fate, given = oracle.fate(pin), {way: said[index] for way, said in ways.items()}
                counts.update((fate, way, answer.active) for way, answer in given.items())
                heading = f"{fate.value}; called {' / '.join(answer.state for answer in given.values())}"
                disagrees = any(fate in (STALE if answer.active else FRESH) for answer in given.values())
                if fate is Fate.UNTOUCHED and not disagrees:
                    trace = oracle.trace(pin)
                    disagrees = not all(trace.overlaps(each.path, each.start, each.end) for each in given.values())
                    heading += ", but in another place"
                if disagrees:
                    wrong.append(f"{heading}: {pin}, checked at {target[:12]}")
                if disagrees or fate not in FRESH + STALE:
                    details.append(f"## {heading}\n{describe(oracle, target, pin, given)}\n\n")
    report(counts)
    print(f"Disagreements ({TYPED} / {FINGERPRINT}): {len(wrong)}", *sorted(wrong), sep="\n")
    if options.details:
        options.details.write_text("".join(sorted(details)), encoding="utf-8")


def report(counts: Counter[tuple[Fate, str, bool]]) -> None:
    def called(active: bool, way: str, *fates: Fate) -> str:
        total = sum(counts[fate, way, True] + counts[fate, way, False] for fate in fates)
        return share(sum(counts[fate, way, active] for fate in fates), total)

    ways = (TYPED, FINGERPRINT)
    print_table(
        ["Independent check", *(f"Called fresh: {way}" for way in ways)],
        *([fate.value, *(called(True, way, fate) for way in ways)] for fate in Fate),
    )
    print_table(
        ["Error", *ways, "Target"],
        ["edited, called fresh", *(called(True, way, *STALE) for way in ways), "0"],
        ["untouched, called stale", *(called(False, way, Fate.UNTOUCHED) for way in ways), "under 0.5%"],
    )


if __name__ == "__main__":
    main()
