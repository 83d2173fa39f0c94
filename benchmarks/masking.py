"""How much of real changes is masked, and what.

Usage: python benchmarks/masking.py CLONE [--commits N] [--sample N]
"""

import argparse
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from clones import scratch_clone
from running import SCRIPTS, installed_packages
from tables import print_table

MOST_ALTERED = 0.002
CONTEXT = 4  # Lines, as the panel is given.


def rows_of_commit(folder: Path, commit: str) -> Iterator[tuple[str, str, str]]:
    """The path, and the text before and after masking, of each line of the commit's patches."""
    from review_loop.core.change.compare import compare
    from review_loop.core.change.diff import diff_rows
    from review_loop.core.change.secrets import learn_secrets
    from review_loop.core.git.repository import Repository
    from review_loop.core.git.snapshot import Commit
    from review_loop.core.masking import forget_secrets, mask_lines

    repository = Repository(folder, may_fetch=False)
    parent = repository.run("rev-parse", f"{commit}^").strip()
    files = compare(Commit(repository, parent), Commit(repository, commit))
    forget_secrets()
    learn_secrets(files)
    for file in files:
        old, new = mask_lines(file.old_lines, file.path), mask_lines(file.new_lines, file.path)
        for row in diff_rows(file, CONTEXT):
            if row.sign:
                yield file.path, row.text, new[row.new - 1] if row.new else old[row.old - 1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--sample", type=int, default=40, help="print this many altered lines, unmasked")
    options = parser.parse_args()
    sys.path[:0] = [str(SCRIPTS), installed_packages()]
    lines, altered = 0, []
    with scratch_clone(options.clone, files=False) as clone:
        commits = clone.mainline()[1:][-options.commits :]
        for commit in commits:
            for path, text, masked in rows_of_commit(clone.path, commit):
                lines += 1
                if masked != text:
                    at = max(0, masked.find("[secret:") - 40)
                    altered.append(f"{path}: {text[at : at + 110].strip()}")
    if not lines:
        raise SystemExit(f"{options.clone} has no changed lines")
    distinct = sorted(set(altered))
    print(*sorted(random.Random(1).sample(distinct, min(options.sample, len(distinct)))), sep="\n")
    print(f"\n{options.clone.name}: {commits[0][:10]} to {commits[-1][:10]}, along first parents")
    print_table(
        ("Commits", "Lines in patches", "Altered", "Distinct", "Share"),
        (len(commits), lines, len(altered), len(distinct), f"{len(altered) / lines:.3%}"),
    )
    is_met = len(altered) < MOST_ALTERED * lines
    print(f"Target, under {MOST_ALTERED:.1%}: {'met' if is_met else 'missed'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
