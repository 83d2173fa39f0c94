"""Do lessons stay active through a run of a formatter over the whole repository?

Example: formatters.py path/to/flask --formatter "black --line-length 60 ."
"""

import argparse
import random
import shlex
from pathlib import Path

from clones import Clone, scratch_clone
from evidence import answers, describe
from lexer import scan
from oracle import Oracle
from pins import main_suffix, sample_pins
from running import timed
from tables import print_table, share


def disturb(clone: Clone, suffix: str) -> None:
    """Give the formatter work: indent with spaces, undo alignment, and drop the space after each comma."""
    for path, blob in clone.files(clone.mainline()[-1], suffix).items():
        pieces = [""]
        for kind, piece in scan(clone.text(blob), suffix):
            if kind == "space":
                piece = piece.replace("\t", "  ") if "\n" in piece else "" if pieces[-1] == "," else " "
            pieces.append(piece)
        (clone.path / path).write_bytes("".join(pieces).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--formatter", required=True, help="the command, which is run at the top of a scratch clone")
    parser.add_argument("--at", default="HEAD", help="the commit to format")
    parser.add_argument("--disturb", action="store_true", help="for code that is formatted already: spoil it first")
    parser.add_argument("--lessons", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--details", type=Path, help="write the lines of each lesson that went stale here")
    options = parser.parse_args()
    with scratch_clone(options.clone) as clone:
        before = clone.mainline(options.at)[-1]
        suffix = main_suffix(clone, before)
        print(f"{options.clone.resolve().name} at {before[:12]}, {suffix} files, seed {options.seed}")
        print(options.formatter + (", after the layout was disturbed on purpose" if options.disturb else ""))
        clone.check_out(before)
        if options.disturb:
            disturb(clone, suffix)
            before = clone.commit({})
        pins = sample_pins(clone, [before], suffix, options.lessons, random.Random(options.seed))
        timed(shlex.split(options.formatter), clone.path)
        after = clone.commit({})
        oracle = Oracle(clone, after, suffix)
        touched = [index for index, pin in enumerate(pins) if oracle.trace(pin).touched]
        if not touched:
            raise SystemExit("the formatter touched no pinned line; give it other settings, or use --at or --disturb")
        ways = answers(clone, after, pins)
        details = [
            f"## {describe(oracle, after, pin, dict(zip(ways, given, strict=True)))}\n\n"
            for pin, *given in zip(pins, *ways.values(), strict=True)
            if not all(answer.active for answer in given)
        ]
    print(f"Pins that the formatter touched: {share(len(touched), len(pins))}")
    rows = [
        [way, share(sum(a.active for a in said), len(said)), share(sum(said[i].active for i in touched), len(touched))]
        for way, said in ways.items()
    ]
    print_table(["Checked by", "Still active (target: 98%)", "Of those touched"], *rows)
    if options.details:
        options.details.write_text("".join(details), encoding="utf-8")


if __name__ == "__main__":
    main()
