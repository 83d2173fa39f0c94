"""What the hooks do before and after a shell command. Only one that changed something pays for importing `lessons`."""

import json
from contextlib import suppress

from host_hooks.baseline import changes_since, safe_git_options, save_baselines
from host_hooks.folders import baseline_file
from host_hooks.prefilter import has_lessons, roots_to_watch


def before_command(text: str) -> None:
    call = json.loads(text)
    roots = roots_to_watch(call["tool_input"]["command"], call["cwd"]) if call.get("session_id") else []
    with suppress(OSError):
        for root in roots:
            if has_lessons(root) is None and safe_git_options(root):
                from host_hooks.lessons import look_for_lessons

                look_for_lessons(root)
        save_baselines(baseline_file(text), list(filter(has_lessons, roots)))


def after_command(text: str) -> str:
    with suppress(OSError, EOFError, ValueError):
        if records := changes_since(baseline_file(text)):
            from host_hooks.lessons import respond_to_command

            return respond_to_command(json.loads(text), records)
    return ""
