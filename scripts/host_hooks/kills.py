"""Commands that end processes by name, and so end other people's too."""

from __future__ import annotations

import re
from collections.abc import Sequence

from host_hooks.shell import Command

_FINDERS = {"pgrep", "pidof", "ps", "get-process"}


def kills_by_name(commands: Sequence[Command]) -> bool:
    has_looked_up = any(command.program in _FINDERS and "-p" not in command.words for command in commands)
    for command in commands:
        arguments = [word.lower() for word in command.words[1:]]
        if command.program in ("pkill", "killall", "killall5"):
            return True
        if command.program in ("taskkill", "stop-process") and {"/im", "//im", "-name"} & set(arguments):
            return True
        if command.program in ("kill", "stop-process") and has_looked_up and not _has_own_ids(command):
            return True
    return False


def _has_own_ids(command: Command) -> bool:
    """`kill 4242; ps aux` only looks afterwards."""
    last = command.words[-1]
    is_group = command.words[-2:-1] == ["--"]
    is_signal = command.words[-2:-1] == ["-s"]
    return not (command.is_fed or is_signal) and bool(re.fullmatch(r"-\d+" if is_group else r"%?\d+|\$!", last))
