"""What does a hook with nothing to say cost, beside starting Python? With nothing to do, the target is 1.5 times."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from clones import ENVIRONMENT, Clone
from running import SCRIPTS, installed_packages
from tables import print_table

_RUNS = 50
_LESSON = "## L-001 Fees\n- scope: fees.py\n- kind: domain\n- why: the bank sets them.\n- taught by: @dana\n"


def repository(folder: Path, files: dict[str, str]) -> Path:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], env=ENVIRONMENT, check=True)
    with closing(Clone(folder)) as clone:
        clone.commit({"cart.py": "ITEMS = 1\n", "test_cart.py": "ITEMS = 1\n", **files})
    return folder


def hook(name: str) -> list[str]:
    return ["-I", "-S", "-B", str(SCRIPTS.parent / "hooks" / name)]


def command(line: str) -> dict:
    return {"tool_name": "Bash", "tool_input": {"command": line}}


def edit(path: str) -> dict:
    return {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": "1", "new_string": "2"}}


def seconds(arguments: list[str], event: dict, folder: Path) -> float:
    given = json.dumps({"session_id": "idle", "cwd": str(folder), **event}).encode()
    began = time.perf_counter()
    said = subprocess.check_output([sys.executable, *arguments], cwd=folder, env=ENVIRONMENT, input=given)
    if said:
        raise SystemExit(f"the hook had something to say: {said.decode()}")
    return time.perf_counter() - began


def main() -> None:
    installed_packages()
    with tempfile.TemporaryDirectory() as folder:
        bare = repository(Path(folder, "bare"), {})
        taught = repository(Path(folder, "taught"), {"REVIEW-LESSONS.md": _LESSON, "fees.py": "RATE = 1\n"})
        before_tool, after_tool = hook("before_tool.py"), hook("after_tool.py")
        contenders = {
            "python -c pass": (["-c", "pass"], {}, bare),
            "Before a command, with no lessons": (before_tool, command("make test"), bare),
            "After it": (after_tool, command("make test"), bare),
            "A prompt": (hook("on_prompt.py"), {"prompt": "rename this class"}, bare),
            "An edit, with no lessons": (before_tool, edit("cart.py"), bare),
            "Before a command that only reads, with lessons": (before_tool, command("ls -la"), taught),
            "Before another command, with lessons": (before_tool, command("make test"), taught),
            "After that one, if it changed nothing": (after_tool, command("make test"), taught),
            "An edit of a test that no lesson covers": (before_tool, edit("test_cart.py"), taught),
            "An edit of product code that no lesson bears on": (before_tool, edit("cart.py"), taught),
        }
        turns = [[seconds(*each) for each in contenders.values()] for _ in range(_RUNS)]
    times = [median(each) for each in zip(*turns, strict=True)]
    rows = ([name, f"{1000 * x:.1f}", f"{x / times[0]:.2f}x"] for name, x in zip(contenders, times, strict=True))
    print_table(["What", "Median ms", "Ratio"], *rows)


if __name__ == "__main__":
    main()
