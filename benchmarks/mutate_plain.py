"""Do `mutate`'s shortcuts change an outcome? It runs a Python project's latest commits with and without `--plain`."""

from collections import Counter
from itertools import islice

from clones import scratch_clone
from mutate_common import arguments, check_out, mutate, python_commits
from running import installed_packages
from tables import print_table, share


def main() -> None:
    options = arguments(__doc__).parse_args()
    installed_packages()
    pairs: Counter[tuple[str, str]] = Counter()
    seconds = [0.0, 0.0]
    with scratch_clone(options.clone) as clone:
        for commit, _ in islice(python_commits(clone), options.skip, options.skip + options.commits):
            check_out(clone, commit, options.prepare)
            runs = [mutate(clone, options.test, *more) for more in ((), ("--plain",))]
            seconds = [total + run.wall for total, (run, _) in zip(seconds, runs, strict=True)]
            for quick, plain in zip(*(document["mutants"] for _, document in runs), strict=True):
                pairs[quick["outcome"], plain["outcome"]] += 1
                if quick["outcome"] != plain["outcome"]:
                    print(commit[:7], f"{quick['path']}:{quick['line']}", quick["outcome"], "against", plain["outcome"])
    same = sum(number for (quick, plain), number in pairs.items() if quick == plain)
    print_table(
        ["Same outcome (target: 99%)", "Quick s", "Plain s"], [share(same, pairs.total()), *map(round, seconds)]
    )


if __name__ == "__main__":
    main()
