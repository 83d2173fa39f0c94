"""Runs before each tool call in a host. With nothing to do it only looks for a few files.

A host takes exit status 2 for a refusal, and Python gives 2 when it cannot open a script. So refusals are printed, and
hooks.json turns every failure into 0.
"""

import os
import sys


def field(call: str, key: str) -> str:
    """Pick a string out of undecoded JSON. Importing `json` would take longer than the rest of this hook."""
    return call.partition(f'"{key}"')[2].partition('"')[2].partition('"')[0].replace("\\\\", "\\")


def state_folders(call: str) -> "list[str]":
    folders = set()
    for folder in map(os.path.abspath, (".", field(call, "cwd"), field(call, "file_path"), field(call, "path"))):
        while folder not in folders:
            folders.add(folder)
            folder = os.path.dirname(folder)
    state = os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME") or ".review-loop")
    return sorted(filter(os.path.isdir, {os.path.join(folder, state) for folder in folders}))


def lesson_checks(call: str) -> "tuple[bool, bool]":
    """Whether the call is an edit that a lesson may bear on, and whether it is a command that may make one."""
    tool, folder = field(call, "tool_name"), field(call, "cwd")
    is_edit, is_command = tool.endswith(("Edit", "Write", "apply_patch")), tool in ("Bash", "PowerShell")
    if not (is_edit or is_command):
        return False, False
    from bootstrap import import_compiled, use_cached_bytecode

    import_compiled("host_hooks.prefilter")
    from host_hooks.prefilter import command_may_matter, edit_may_matter

    file = field(call, "file_path") or field(call, "notebook_path")
    checks = is_edit and edit_may_matter(call, folder, file), is_command and command_may_matter(call, folder)
    if any(checks):
        use_cached_bytecode()
    return checks


os.umask(0o077)  # Whatever a hook writes is for its owner alone.
sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "scripts"))

call = sys.stdin.buffer.read().decode("utf-8", "replace")
states = state_folders(call)
if states or "worktree" in call or " clean" in call:
    from host_hooks.joining import join_pending_state

    join_pending_state(call)
open_reviews = list(filter(os.path.isfile, (os.path.join(state, "spec", "guard.json") for state in states)))
may_refuse = any(word in call for word in ("REVIEW-LESSONS", "-why", " apprentice ")) or "unsandboxed" in call.lower()
is_edit_to_check, is_command_to_watch = lesson_checks(call)
response = ""
if open_reviews or may_refuse or is_edit_to_check:
    from host_hooks.tool_call import respond_to_call

    sys.stdout.write(response := respond_to_call(call, open_reviews, is_edit_to_check))
if is_command_to_watch and not response:
    from host_hooks.around_command import before_command

    before_command(call)
