"""What does a hook with nothing to do cost, beside starting Python? The target is at most 1.5 times."""

import json
import subprocess
import sys
import tempfile
import time
from statistics import median

from running import SCRIPTS
from tables import print_table

_RUNS = 200
_EVENTS = {
    "before_tool.py": {"tool_name": "Bash", "tool_input": {"command": "ls -la"}},
    "on_prompt.py": {"prompt": "rename this class"},
}


def seconds(arguments: list[str], event: dict, folder: str) -> float:
    given = json.dumps({"session_id": "idle", "cwd": folder, **event}).encode()
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, input=given, check=True)
    return time.perf_counter() - began


def main() -> None:
    contenders = {"python -c pass": (["-c", "pass"], {})}
    contenders |= {name: (["-I", "-S", "-B", str(SCRIPTS.parent / "hooks" / name)], x) for name, x in _EVENTS.items()}
    with tempfile.TemporaryDirectory() as folder:
        turns = [[seconds(*each, folder) for each in contenders.values()] for _ in range(_RUNS)]
    times = [median(each) for each in zip(*turns, strict=True)]
    rows = ([name, f"{1000 * x:.1f}", f"{x / times[0]:.2f}x"] for name, x in zip(contenders, times, strict=True))
    print_table(["What", "Median ms", "Ratio"], *rows)


if __name__ == "__main__":
    main()
