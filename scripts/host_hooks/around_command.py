"""What the hooks do before and after a shell command. Only one that changed something pays for importing `lessons`."""

import json
import os
from contextlib import suppress

from host_hooks.baseline import changes_since_baseline, recent_changes, safe_git_options, save_baselines
from host_hooks.folders import baseline_file
from host_hooks.prefilter import has_lessons, roots_to_watch

_ASSUMED_MILLISECONDS = 60_000  # How long a command took, if the host does not say.
_SECONDS_TO_START = 3  # For the host to start this hook.


def before_command(text: str) -> None:
    roots = _roots(text)
    with suppress(OSError):
        for root in roots:
            if has_lessons(root) is None and safe_git_options(root):
                from host_hooks.lessons import look_for_lessons

                look_for_lessons(root)
        save_baselines(baseline_file(text), list(filter(has_lessons, roots)))


def after_command(text: str) -> str:
    call, file = json.loads(text), baseline_file(text)
    with suppress(OSError, EOFError, ValueError):
        if os.path.exists(file):
            records = changes_since_baseline(file)
        else:  # The hook before the command did not run.
            seconds = call.get("duration_ms", _ASSUMED_MILLISECONDS) / 1000 + _SECONDS_TO_START
            records = recent_changes(_roots(text), seconds)
        if edited := {root: record for root, record in records.items() if record["changed"] or record["commits"]}:
            from host_hooks.lessons import respond_to_command

            return respond_to_command(call, edited)
    return ""


def _roots(text: str) -> list[str]:
    call = json.loads(text)
    return roots_to_watch(call["tool_input"]["command"], call["cwd"]) if call.get("session_id") else []
