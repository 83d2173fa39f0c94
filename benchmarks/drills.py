"""How many of a repository's drills are valid? With --save, it also writes them out for a fresh reader to judge.

A drill is valid if it is new, its change is not empty, the code with the bug parses as well as the real code, the
answer lies on changed lines, and nothing that the junior is shown names the fix or the commit.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

from clones import ENVIRONMENT, Clone, scratch_clone
from running import REVIEW_LOOP, installed_packages
from tables import print_table, share

_PARSERS = {".py": ["python3", "-m", "ast"], ".js": ["node", "--check"]}


def apprentice(clone: Clone, *words: str) -> str:
    command = [*REVIEW_LOOP, "apprentice", *words]
    return subprocess.run(command, cwd=clone.path, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout


def parses(text: str, file: Path) -> bool:
    file.write_text(text, encoding="utf-8")
    return not subprocess.run([*_PARSERS[file.suffix], file], capture_output=True).returncode


def faults_of(clone: Clone, shown: str, diff: dict, debrief: dict) -> list[str]:
    files = {file["path"]: file["lines"] for file in diff["files"]}
    ids, subject = re.findall(r"\b[0-9a-f]{10}\b", debrief["made_from"]), re.findall(r'"(.*)"', debrief["made_from"])
    faults = [] if files else ["empty"]
    if any(giveaway in shown for giveaway in (*(commit[:7] for commit in ids), *subject)):
        faults.append("leaks")
    for bug in debrief["only_agent"]:
        rows = files.get(bug["path"], [])
        near = [at for at, row in enumerate(rows) if row["new"] and bug["start"] <= row["new"] <= bug["end"]]
        if not near or all(row["sign"] == " " for row in rows[max(0, near[0] - 1) : near[-1] + 2]):
            faults.append("the answer is not on changed lines")
        scratch = clone.path.parent / f"drill{Path(bug['path']).suffix}"
        text = "".join(f"{row['text']}\n" for row in rows if row["new"])
        parsed_before = scratch.suffix in _PARSERS and parses(clone.git("show", f"{ids[-1]}:{bug['path']}"), scratch)
        if parsed_before and not parses(text, scratch):
            faults.append("does not parse")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--drills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1, help="of the first; each next one adds 1")
    parser.add_argument("--save", type=Path, help="a folder for exercises/N.txt and answers/N.txt")
    options = parser.parse_args()
    installed_packages()
    seen, valid, clean = set(), 0, 0
    with scratch_clone(options.clone) as clone:
        for number in range(1, options.drills + 1):
            shown = apprentice(
                clone, "drill", "--policy-ref", "HEAD", "--tour", "--seed", str(options.seed + number - 1)
            )
            shown += apprentice(clone, "diff", "--context", "20")
            diff = json.loads(apprentice(clone, "diff", "--context", "99999", "--format", "json"))
            apprentice(clone, "submit", "I found nothing")
            debrief = json.loads(apprentice(clone, "debrief", "--format", "json"))
            source = debrief["made_from"].partition(",")[0]
            faults = faults_of(clone, shown, diff, debrief)
            if source in seen:
                faults.append("a repeat")
            seen.add(source)
            valid, clean = valid + (not faults), clean + (not debrief["only_agent"])
            print(number, debrief["made_from"], *faults, flush=True)
            for name, text in (("exercises", shown), ("answers", apprentice(clone, "debrief"))) if options.save else ():
                (options.save / name).mkdir(parents=True, exist_ok=True)
                (options.save / name / f"{number}.txt").write_text(text, encoding="utf-8")
    print_table(["Drills", "Valid", "Clean"], [options.drills, share(valid, options.drills), clean])


if __name__ == "__main__":
    main()
