"""Detecting commands that end processes by name, and so end other people's too."""

from __future__ import annotations

import re
from collections.abc import Sequence

from host_hooks.shell import Command

_PROCESS_LISTERS = {"pgrep", "pidof", "ps", "get-process"}


def kills_by_name(commands: Sequence[Command]) -> bool:
    lists_processes = any(command.program in _PROCESS_LISTERS and "-p" not in command.words for command in commands)
    for command in commands:
        arguments = [word.lower() for word in command.words[1:]]
        if command.program in ("pkill", "killall", "killall5"):
            return True
        if command.program in ("taskkill", "stop-process") and {"/im", "//im", "-name"} & set(arguments):
            return True
        if command.program in ("kill", "stop-process") and lists_processes and not _has_literal_pid(command):
            return True
    return False


def _has_literal_pid(command: Command) -> bool:
    """Whether the target is written out, as in `kill 4242; ps aux`, and so cannot come from a search by name."""
    last = command.words[-1]
    is_group = command.words[-2:-1] == ["--"]
    is_signal = command.words[-2:-1] == ["-s"]
    is_pid = re.fullmatch(r"-\d+" if is_group else r"%?\d+|\$!", last)
    return bool(is_pid) and not (command.is_run_by_xargs or is_signal)
