"""Logging the tool calls made before a spec review is sealed, so that its report can say how blind the checks were."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from host_hooks.edits import parse_edits
from host_hooks.hidden_reads import review_loop_arguments
from host_hooks.shell import Command
from host_hooks.spec_guard import SpecGuard

_WRITERS = {"tee", "cp", "mv", "sed", "perl", "install", "patch"}


def log_call(call: Mapping[str, Any], commands: Sequence[Command], guard: SpecGuard, is_refused: bool) -> None:
    tool, tool_input = call["tool_name"], call["tool_input"]
    checks = guard.workspace / "checks"
    written = _written_paths(call, commands)
    entry = {
        "sub_agent": bool(call.get("agent_id")),
        "refused": is_refused,
        "seals": any((review_loop_arguments(command) or [])[:2] == ["spec", "seal"] for command in commands),
        "wrote": [path.relative_to(checks).as_posix() for path in written if checks in path.parents],
    }
    if tool in ("Agent", "Task", "spawn_agent"):
        # Newer versions of Codex pass `task_name`, and hand over the whole history unless told not to.
        turns = tool_input.get("fork_turns", "all" if "task_name" in tool_input else "none")
        is_fork = tool_input.get("subagent_type") == "fork" or tool_input.get("fork_context") or turns != "none"
        entry["spawns"] = "fork" if is_fork else "fresh"
    with (guard.session / "seen.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps(entry) + "\n")


def _written_paths(call: Mapping[str, Any], commands: Sequence[Command]) -> Iterator[Path]:
    yield from (Path(edit.path) for edit in parse_edits(call))
    for command in commands:
        yield from map(command.path, command.outputs)
        if command.program in _WRITERS and (command.program != "sed" or "-i" in " ".join(command.words)):
            yield command.path(command.words[-1])
