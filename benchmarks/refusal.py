"""What does it cost to refuse a change that is far too large to review, beside an earlier version?

Each shape changes the same number of lines of Python. Every command runs under a cap on its address space. CPU time is
that of the command and the git processes that it waits for. No model is set up, so none is called.
"""

import argparse
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from clones import ENVIRONMENT
from running import SCRIPTS
from tables import print_table

Files = dict[str, str | None]
_MODEL_SETTINGS = ("ANTHROPIC_", "CLAUDE", "CODEX_", "MODEL_", "OPENAI_", "REVIEW_MODEL")
_PATIENCE = 120  # Seconds.
_PLAIN = {name: value for name, value in ENVIRONMENT.items() if not name.startswith(_MODEL_SETTINGS)}


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    outcome: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB, {self.outcome}"


def modules(folder: str, files: int, lines: int, word: str, step: int = 1) -> Files:
    numbers = range(lines // files)[::step]
    return {
        f"{folder}/m{file}.py": "".join(f"value_{line} = {word}({file}, {line})\n" for line in numbers)
        for file in range(files)
    }


def replaced(lines: int) -> tuple[Files, Files]:
    old = modules("old", 1000, lines // 2, "compute")
    return old, dict.fromkeys(old) | modules("new", 1000, lines // 2, "derive")


def edited(files: int, word: str, step: int, lines: int) -> tuple[Files, Files]:
    return modules("src", files, lines // 2, "compute"), modules("src", files, lines // 2, word, step)


SHAPES: dict[str, Callable[[int], tuple[Files, Files]]] = {
    "2,000 new files": lambda lines: ({}, modules("src", 2000, lines, "compute")),
    "20,000 new files": lambda lines: ({}, modules("src", 20_000, lines, "compute")),
    "60 new files": lambda lines: ({}, modules("src", 60, lines, "compute")),
    "4 new files": lambda lines: ({}, modules("src", 4, lines, "compute")),
    "1,000 files rewritten": partial(edited, 1000, "derive", 1),
    "1,000 files reordered": partial(edited, 1000, "compute", -1),
    "4 files reordered": partial(edited, 4, "compute", -1),
    "1,000 files replaced by others": replaced,
}


def git(folder: Path, *arguments: str) -> None:
    who = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"
    subprocess.run(["git", *who, *arguments], cwd=folder, env=_PLAIN, check=True, stdout=subprocess.DEVNULL)


def write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if text is None:
            (folder / name).unlink()
        else:
            (folder / name).write_text(text, encoding="utf-8")


def commit(folder: Path) -> None:
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Work")


def cost_of(scripts: Path, command: str, folder: Path, cap: int) -> Cost:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "review_loop", command],
            cwd=folder,
            env=_PLAIN | {"PYTHONPATH": str(scripts)},
            stdout=output,
            stderr=output,
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_AS, (cap, cap)),
        )
        timer = threading.Timer(_PATIENCE, process.kill)  # The parser can hang once it has no memory left.
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().decode(errors="replace")
    if "the limit for a review is" in said and process.returncode == 2:
        outcome = "refused"
    elif "MemoryError" in said or "memory allocation" in said or process.returncode == -signal.SIGABRT:
        outcome = "out of memory"
    else:
        outcome = {0: "answered", 3: "incomplete", -signal.SIGKILL: "hung"}.get(
            process.returncode, f"exit {process.returncode}"
        )
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, outcome)


def prepare(folder: Path, shape: str, lines: int) -> None:
    before, after = SHAPES[shape](lines)
    git(folder, "init", "--quiet", "--initial-branch=main")
    write(folder, before)
    commit(folder)
    git(folder, "switch", "--quiet", "--create", "change")
    write(folder, after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--lines", type=int, default=2_000_000)
    parser.add_argument("--cap", type=int, default=1000, help="in MB")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all")
    parser.add_argument("--route", action="store_true", help="also measure today's route")
    options = parser.parse_args()
    rows, cap = [], options.cap * 1_000_000
    for shape in options.shape or SHAPES:
        # A child starts with the peak memory of the process that forked it, so another one makes the files.
        with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as maker:
            folder = Path(name)
            maker.submit(prepare, folder, shape, options.lines).result()
            for state in ("uncommitted", "committed"):
                if state == "committed":
                    commit(folder)
                then, now = (cost_of(each, "review", folder, cap) for each in (options.earlier / "scripts", SCRIPTS))
                routed = str(cost_of(SCRIPTS, "route", folder, cap)) if options.route else ""
                rows.append([f"{shape}, {state}", str(then), str(now), f"{now.seconds / then.seconds:.3f}", routed])
                print(" | ".join(rows[-1]), file=sys.stderr)
    print(f"{options.lines:,} changed lines, under a cap of {options.cap:,} MB")
    print_table(["Shape", "Earlier review", "Review", "CPU ratio (target: under 0.1)", "Route"], *rows)


if __name__ == "__main__":
    main()
