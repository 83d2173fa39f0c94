"""Telling from a typed command whether it only starts a runner that we know."""

import re
import shlex
from enum import StrEnum
from typing import NamedTuple


class RunnerName(StrEnum):
    PYTEST = "pytest"
    VITEST = "vitest"
    JEST = "jest"
    GO = "go"
    COMMAND = "command"  # Anything else. It cannot select by id or stop at the first failure, and so runs more.


class SuiteCommand(NamedTuple):
    runner: RunnerName
    command: str
    arguments: tuple[str, ...] = ()  # For a runner that we know, the words after its name.
    variables: tuple[tuple[str, str], ...] = ()  # And the NAME=value words before it.
    junit: str | None = None


_NODE = r"(?:npx |pnpm (?:exec )?|yarn |(?:\./)?node_modules/\.bin/)?"
_STARTS = {
    RunnerName.PYTEST: r"(?:(?:uv|poetry|pdm|pipenv) run )?(?:python3? -m )?pytest",
    RunnerName.VITEST: rf"{_NODE}vitest(?: run| watch)?",
    RunnerName.JEST: rf"{_NODE}jest",
    RunnerName.GO: r"go test",
}
_NEEDS_A_SHELL = re.compile(r"""[|&;<>()$`*?~\n\\]|\s#""")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")


def parse_command(command: str, junit: str | None = None) -> SuiteCommand:
    command = command.strip()
    other = SuiteCommand(RunnerName.COMMAND, command, junit=junit)
    bare = _QUOTED.sub("", command)
    if junit or _NEEDS_A_SHELL.search(bare) or "'" in bare or '"' in bare or re.search(r"\{(junit|files)\}", command):
        return other
    words, variables = shlex.split(command), []
    while words and (words[0] == "cross-env" or re.match(r"[A-Za-z_]\w*=", words[0])):
        name, is_variable, value = words.pop(0).partition("=")
        variables += [(name, value)] if is_variable else []
    for runner, start in _STARTS.items():
        for length in range(min(len(words), 5), 0, -1):
            if re.fullmatch(start, " ".join(words[:length])):
                return SuiteCommand(runner, command, tuple(words[length:]), tuple(variables))
    return other
