"""How fast is `lessons check`, beside one `git blame --reverse` for each lesson, and how does it grow?"""

import argparse
import random
from collections import Counter
from pathlib import Path
from statistics import mean, median, stdev

from clones import Clone, scratch_clone
from pins import Pin, lessons_file, main_suffix, sample_pins
from running import check_lessons, installed_packages, timed
from tables import print_table


def check_seconds(clone: Clone, tip: str, pins: list[Pin], runs: int) -> float:
    clone.check_out(tip)
    clone.commit(lessons_file(pins))
    results = [check_lessons(clone.path, len(pins)) for _ in range(runs)]
    states = Counter(answer.state for answer in results[0][1])
    print(f"{len(pins):,} lessons at {len({pin.commit for pin in pins}):,} commits: {dict(states.most_common())}")
    return median(seconds for seconds, _ in results)


def blame_seconds(clone: Clone, tip: str, pin: Pin) -> float:
    command = ["git", "blame", "--reverse", f"-L{pin.start},{pin.end}", f"{pin.commit}..{tip}", "--", pin.path]
    return timed(command, clone.path)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--lessons", type=int, default=1000, help="ten times as many are timed too")
    parser.add_argument("--blames", type=int, default=100, help="how many of the blames to time; at least 2")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many checks is taken")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    installed_packages()
    with scratch_clone(options.clone) as clone:
        *earlier, tip = clone.mainline()
        suffix = main_suffix(clone, tip)
        print(f"{options.clone.resolve().name} at {tip[:12]}, typed pins in {suffix} files, seed {options.seed}")
        many = sample_pins(clone, earlier, suffix, options.lessons * 10, random.Random(options.seed))
        few = many[: options.lessons]
        blames = [blame_seconds(clone, tip, pin) for pin in few[: options.blames]]
        small, large = (check_seconds(clone, tip, pins, options.runs) for pins in (few, many))
    blamed, error = mean(blames) * len(few), stdev(blames) / len(blames) ** 0.5 * len(few)
    print(f"The time for all blames is scaled up from {len(blames)} of them; its standard error is {error:.1f} s.")
    print_table(
        ["What", "Seconds", "Ratio", "Target"],
        [f"git blame --reverse, {len(few):,} times", f"{blamed:.1f}", "", ""],
        [f"lessons check, {len(few):,} lessons", f"{small:.2f}", f"{blamed / small:.1f}x faster", "at least 25x"],
        [f"lessons check, {len(many):,} lessons", f"{large:.2f}", f"{large / small:.1f}x the time", "at most 12x"],
    )


if __name__ == "__main__":
    main()
