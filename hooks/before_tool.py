"""Runs before each tool call in a host. With nothing to do it only looks for one file, and imports nothing more.

A host takes exit status 2 for a refusal, and Python gives 2 when it cannot open a script. So refusals are printed, and
hooks.json turns every failure into 0.
"""

import os
import sys


def places(call: str) -> "list[str]":
    """Where the call may act. Importing `json` would cost more than all the rest."""
    found = [os.getcwd()]
    for key in ('"cwd"', '"file_path"', '"path"'):
        value = call.partition(key)[2].partition('"')[2].partition('"')[0]
        found.append(os.path.abspath(value.replace("\\\\", "\\")))
    return found


def guards(call: str) -> "list[str]":
    folders = set()
    for folder in places(call):
        while folder not in folders:
            folders.add(folder)
            folder = os.path.dirname(folder)
    state = os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME") or ".review-loop")
    return sorted(filter(os.path.isfile, {os.path.join(folder, state, "spec", "guard.json") for folder in folders}))


call = sys.stdin.buffer.read().decode("utf-8", "replace")
is_ours = "REVIEW-LESSONS" in call or any(word in call for word in ("--why", " apprentice "))
if (open_reviews := guards(call)) or is_ours:
    sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

    from host_hooks.answer import answer

    sys.stdout.write(answer(call, open_reviews))
