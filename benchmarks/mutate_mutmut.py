"""`mutate` against mutmut 3, both cold, on a Python project's latest commits.

Put an environment with mutmut and the project's test dependencies first on PATH.
"""

import ast
import io
import json
import shlex
import subprocess
import tokenize
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clones import Clone, scratch_clone
from mutate_common import Measured, arguments, check_out, measure, mutate, python_commits
from running import installed_packages
from tables import print_table, share

_PRAGMA = "  # pragma: no mutate"
_SURVIVED, _NO_TESTS = 0, (5, 33)
Added = dict[str, set[int]]


class MutmutMutant(NamedTuple):
    path: str
    line: int
    code: int
    after: str
    source: str  # The whole file, with the mutant in it.


class ToolRun(NamedTuple):
    run: Measured
    mutants: int
    executed: int  # Less those that no test reaches, which cost nothing.


def run_mutmut(
    clone: Clone, added: Added, pytest_words: list[str], by_line: bool
) -> tuple[ToolRun, list[MutmutMutant]]:
    """Run mutmut on the changed files, narrowed by name to the changed functions or by pragma to the statements."""
    sources = {path: (clone.path / path).read_text() for path in added}
    names = [
        f"{path.removeprefix('src/').removesuffix('.py').removesuffix('/__init__').replace('/', '.')}.{name}__mutmut_*"
        for path, lines in added.items()
        for name, node in _functions(sources[path])
        if not lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))
    ]
    for path in added if by_line else ():
        (clone.path / path).write_text(_with_pragmas(sources[path], added[path]))
    roots = sorted({path.partition("/")[0] for path in added})
    settings = {
        "source_paths": roots,
        "only_mutate": list(added),
        "also_copy": [entry.name for entry in clone.path.iterdir() if entry.name not in (".git", *roots)],
        "do_not_mutate_patterns": ["no mutate$"],
        # `mutate` switches these two off by itself.
        "pytest_add_cli_args": ["--no-cov", "--benchmark-disable", *(each for each in pytest_words if each[0] == "-")],
        "pytest_add_cli_args_test_selection": [each for each in pytest_words if each[0] != "-"],
    }
    with (clone.path / "pyproject.toml").open("a") as file:
        file.write("\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    run = measure(["mutmut", "run", *names], clone.path, "Running mutation testing")
    found = [each for path in added for each in _results(clone.path, path)] if not run.code else []
    if run.code:
        print(f"mutmut exited {run.code}: {run.out.strip().splitlines()[-1][-200:]}")
    return ToolRun(run, len(found), sum(each.code not in _NO_TESTS for each in found)), found


def _functions(source: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Yield each function with the name that mutmut gives it."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            yield f"x_{node.name}", node
        elif isinstance(node, ast.ClassDef):
            yield from ((f"xǁ{node.name}ǁ{each.name}", each) for each in node.body if isinstance(each, ast.FunctionDef))


def _with_pragmas(source: str, changed: set[int]) -> str:
    lines, ends, first = source.split("\n"), [], None
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type not in (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT):
            first = first or token.start[0]
        if first and token.type in (tokenize.NL, tokenize.NEWLINE):
            ends.append(token.start[0])
        if first and token.type == tokenize.NEWLINE:
            for end in ends if changed.isdisjoint(range(first, ends[-1] + 1)) else ():
                lines[end - 1] += _PRAGMA
            ends, first = [], None
    return "\n".join(lines)


def _results(folder: Path, path: str) -> Iterator[MutmutMutant]:
    mutated = (folder / "mutants" / path).read_text()
    lines = mutated.split("\n")
    bodies = {
        node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]).replace(node.name, "f", 1).split("\n")
        for node in ast.walk(ast.parse(mutated))
        if isinstance(node, ast.FunctionDef)
    }
    source = (folder / path).read_text()
    starts = {name: node.lineno for name, node in _functions(source)}
    for key, code in json.loads((folder / "mutants" / f"{path}.meta").read_text())["exit_code_by_key"].items():
        name = key.rpartition(".")[2]
        function = name.rpartition("__mutmut_")[0]
        if code is not None:
            old, new = bodies[f"{function}__mutmut_orig"], [*bodies[name], ""]
            at = next(at for at, (one, other) in enumerate(zip([*old, None], new, strict=False)) if one != other)
            line, whole = starts[function] + at, source.split("\n")
            whole[line - 1 : line - 1 + len(old) - at] = new[at:-1]
            yield MutmutMutant(path, line, code, new[at].strip(), "\n".join(whole))


def really_survives(clone: Clone, mutant: MutmutMutant, pytest_words: list[str]) -> bool:
    """Check with the whole suite in a new process, since mutmut reports a survivor where its shortcuts miss tests."""
    file = clone.path / mutant.path
    kept = file.read_text()
    file.write_text(mutant.source)
    options = ["-x", "--no-cov", "--benchmark-disable", "-o", "pythonpath=src .", *pytest_words]
    done = subprocess.run(["python", "-B", "-m", "pytest", *options], cwd=clone.path, capture_output=True, timeout=600)
    file.write_text(kept)
    return not done.returncode


def _cells(tool_run: ToolRun) -> str:
    return f"{tool_run.run.wall:.1f} / {tool_run.run.cpu:.1f} / {tool_run.mutants}"


def _cost_per_mutant(tool_run: ToolRun) -> str:
    run, count = tool_run.run, tool_run.executed
    return f"{1000 * run.late_wall / count:.0f} / {1000 * run.late_cpu / count:.0f} / {count}"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--lines-only", action="store_true", help="leave out mutmut narrowed to functions")
    options = parser.parse_args()
    installed_packages()
    words = shlex.split(options.test or "pytest")[1:]
    tools = ["ours", "by line", *([] if options.lines_only else ["by function"])]
    tool_runs: dict[str, dict[str, ToolRun]] = {}
    wanted, flagged, claimed = 0, 0, set()
    with scratch_clone(options.clone) as clone:
        for commit, added in islice(python_commits(clone), options.skip, None):
            row, theirs, ours = {}, [], []
            for tool in tools if len(tool_runs) % 2 else tools[::-1]:
                check_out(clone, commit, options.prepare)
                if tool == "ours":
                    run, document = mutate(clone, options.test)
                    ours = document["mutants"]
                    row[tool] = ToolRun(run, len(ours), len(ours) - document["counts"]["unreached"])
                else:
                    row[tool], found = run_mutmut(clone, added, words, by_line=tool == "by line")
                    theirs += found
            if not all(row[tool].mutants for tool in tools[1:]):
                print(f"{commit[:7]} is left out, because mutmut gives no answer", flush=True)
                continue
            tool_runs[commit[:7]] = row
            print(commit[:7], *(f"{tool}: {_cells(row[tool])};" for tool in tools), flush=True)
            missed = {
                (each["path"], each["line"] + offset)
                for each in ours
                for offset in range(each["before"].count("\n") + 1)
                if each["outcome"] in ("survived", "unreached")
            }
            survivors = [
                each for each in theirs if each.code in (_SURVIVED, *_NO_TESTS) and each.line in added[each.path]
            ]
            check_out(clone, commit, options.prepare)
            claimed |= {(commit, each.path, each.line) for each in survivors}
            survivors = [each for each in survivors if really_survives(clone, each, words)]
            for place in sorted({(each.path, each.line) for each in survivors}):
                wanted, flagged = wanted + 1, flagged + (place in missed)
                afters = sorted(
                    {each.after.removesuffix(_PRAGMA) for each in survivors if (each.path, each.line) == place}
                )
                print("  flagged" if place in missed else "  NOT FLAGGED", f"{place[0]}:{place[1]}", afters[:6])
            if len(tool_runs) == options.commits:
                break
    _summarise(tool_runs, tools)
    print(f"mutmut gives a survivor on {len(claimed)} changed lines, and on {wanted} the whole suite misses it too.")
    print("Of those, we flag:", share(flagged, wanted))


def _summarise(tool_runs: dict[str, dict[str, ToolRun]], tools: list[str]) -> None:
    totals = {}
    for tool in tools:
        each = [row[tool] for row in tool_runs.values()]
        times = ("wall", "cpu", "late_wall", "late_cpu")
        run = Measured(**{name: sum(getattr(one.run, name) for one in each) for name in times}, code=0, out="")
        totals[tool] = ToolRun(run, sum(one.mutants for one in each), sum(one.executed for one in each))
    ours = totals["ours"].run
    print_table(
        ("wall s / CPU s / mutants", *tools),
        *((name, *(_cells(row[tool]) for tool in tools)) for name, row in (tool_runs | {"total": totals}).items()),
        (
            "times ours, wall / CPU",
            *(f"{each.run.wall / ours.wall:.2f} / {each.run.cpu / ours.cpu:.2f}" for each in totals.values()),
        ),
        (
            "each mutant run: wall ms / CPU ms / mutants",
            *map(_cost_per_mutant, totals.values()),
        ),
    )


if __name__ == "__main__":
    main()
