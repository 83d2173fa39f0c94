"""How long does the edit hook take on a real project with many lessons? It gives up after 6 s; a host allows 10.

The lessons are those of `lessons_speed.py`. Each edit appends some of the project's own code to a source file.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from uuid import uuid4

from clones import ENVIRONMENT, scratch_clone
from idle_hooks import command, hook
from lessons_speed import write_lessons
from pins import main_suffix, sample_pins
from running import installed_packages
from tables import print_table

_COUNTS = 200, 2000
_MANY_FILES = 300


def timed_hook(name: str, call: dict, folder: Path) -> float:
    began, given = time.perf_counter(), json.dumps({"cwd": str(folder), **call}).encode()
    said = subprocess.check_output([sys.executable, *hook(name)], cwd=folder, env=ENVIRONMENT, input=given)
    if b"could not be read" in said:
        raise SystemExit(said.decode())
    return time.perf_counter() - began


def around_command(folder: Path, texts: dict[str, str]) -> float:
    """The seconds of both hooks around a command that writes these files."""
    call = command("./script") | {"session_id": str(uuid4())}
    before = timed_hook("before_tool.py", call, folder)
    for path, text in texts.items():
        (folder / path).write_text(text, encoding="utf-8")
    return before + timed_hook("after_tool.py", call, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clone", type=Path)
    parser.add_argument("--edits", type=int, default=10)
    options, chance = parser.parse_args(), random.Random(1)
    installed_packages()
    seconds: dict[tuple[str, int], list[float]] = defaultdict(list)
    with scratch_clone(options.clone) as clone:
        history = clone.mainline()
        suffix = main_suffix(clone, history[-1])
        pins = sample_pins(clone, history[-50:], suffix, max(_COUNTS), chance)
        lessons = write_lessons(clone, pins, history[-1], suffix, chance)
        sources = {path: clone.text(blob) for path, blob in clone.files(history[-1], suffix).items()}
        blocks = [block for text in sources.values() for block in text.split("\n\n\n")[1:] if len(block) < 2000]
        edited = {path: f"{text}\n\n{chance.choice(blocks)}\n" for path, text in sources.items()}
        for count in _COUNTS:
            clone.check_out(history[-1])
            clone.git(
                "config", "review-loop.policyRef", clone.commit({"REVIEW-LESSONS.md": "\n".join(lessons[:count])})
            )
            for path in chance.sample(sorted(edited), options.edits):
                write = {"tool_name": "Write", "tool_input": {"file_path": path, "content": edited[path]}}
                write["session_id"] = str(uuid4())
                seconds["Before an edit", count].append(timed_hook("before_tool.py", write, clone.path))
                seconds["A command that edits a file", count].append(around_command(clone.path, {path: edited[path]}))
                seconds["A command that edits nothing", count].append(around_command(clone.path, {}))
            many = dict(list(edited.items())[:_MANY_FILES])
            seconds[f"A command that edits {len(many)} files", count].append(around_command(clone.path, many))
            clone.git("checkout", "--quiet", "--", ".")
    rows = ([what, str(count), f"{median(each):.2f}", f"{max(each):.2f}"] for (what, count), each in seconds.items())
    print_table(["What", "Lessons", "Median s", "Slowest s"], *rows)


if __name__ == "__main__":
    main()
