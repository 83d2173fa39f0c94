"""Sends one request to a real Claude Code or Codex, with the user's sign-in but none of their settings."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from review_loop.core.models.backends.codex_cli import codex_home, last_events, provider_settings, to_toml
from review_loop.core.models.interface import ModelError, StopReason, model_error
from review_loop.core.models.program import HostProgram


class HostRequest(NamedTuple):
    text: str
    repository: Path  # Its parent is the run's own folder.
    skill: str | None
    plugin: Path
    model: str | None
    hidden: Sequence[Path]  # What the agent must not read.
    environment: Mapping[str, str]
    must_run_command: bool  # Only a tutor can answer without looking at the change.


class HostReply(NamedTuple):
    text: str
    models: Sequence[str]


_CLAUDE_ARGUMENTS = (
    "-p", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk",
    "--no-session-persistence", "--output-format", "json", "--tools", "Agent,Bash,Edit,Glob,Grep,Read,Skill,Write",
)  # fmt: skip
# Claude Code itself allows commands that only read the repository, such as `git diff`.
_TEST_COMMANDS = [f"Bash({python} -m {tool} *)" for python in ("python", "python3") for tool in ("unittest", "pytest")]
_CLAUDE_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}


def ask_claude(program: HostProgram, request: HostRequest) -> HostReply:
    arguments, allowed, prompt = list(_CLAUDE_ARGUMENTS), list(_TEST_COMMANDS), request.text
    if request.model:
        arguments.append(f"--model={request.model}")
    if request.skill:
        # A skill's own `allowed-tools` do not reach its sub-agents.
        launchers = [request.plugin / f"{start}scripts/review-loop" for start in ("", f"skills/{request.skill}/../../")]
        allowed += [f"Bash(python3 {quote}{path}{quote} *)" for path in launchers for quote in ("", '"', "'")]
        allowed += ["Skill", "Edit(.review-loop/answers/**)", "Edit(.review-loop/spec/*/blind/**)"]
        arguments += [f"--plugin-dir={request.plugin}", f"--add-dir={request.plugin}"]
        prompt = f"/review-loop:{request.skill} {request.text}"
    environment = {**request.environment, **_CLAUDE_ENVIRONMENT}
    output, errors = program.run([*arguments, "--allowedTools", *allowed], prompt, request.repository, environment)
    try:
        result = json.loads(output)
        text, models = str(result.get("result") or ""), list(result["modelUsage"])
    except (ValueError, AttributeError, KeyError):
        raise model_error(None, errors) from None
    if result.get("is_error"):
        raise model_error(result.get("api_error_status"), text or str(result.get("errors") or errors))
    return HostReply(text, models)


_CODEX_ARGUMENTS = ("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check")
_DISABLED_FEATURES = (
    "apps", "browser_use", "computer_use", "hooks", "image_generation", "memories", "plugins", "shell_snapshot",
    "tool_suggest", "unbounded_connection_retries",
)  # fmt: skip
_PROJECT_ROOT_MARKER = ".top"  # Codex looks for skills from the repository up to the folder that holds this.
_NO_RC_FILES = {"SHLVL": "2", "ZDOTDIR": os.devnull}  # A top-level bash reads .bashrc if its input is a socket.
_INSTRUCTIONS = "You work in the git repository at {}, in a sandbox with no network. Nobody can approve a command."


def ask_codex(program: HostProgram, request: HostRequest) -> HostReply:
    """A plugin can only be installed in the user's own Codex folder, so the skills are given as plain folders."""
    provider, credentials = provider_settings()
    home, folder = codex_home().resolve(), request.repository.parent
    skill_folders = [path for path in (home / "skills", Path.home() / ".agents/skills") if path.is_dir()]
    hidden = filter(Path.exists, (*request.hidden, request.plugin, *skill_folders, home / "plugins"))
    (folder / _PROJECT_ROOT_MARKER).touch()
    if request.skill:
        shutil.copytree(request.plugin, folder / ".agents")
    access = {str(path.resolve()): "deny" for path in hidden} | {str(folder): "write"}
    listings = (listing for top in skill_folders for listing in os.walk(top, followlinks=True))
    user_skills = [Path(parent, "SKILL.md") for parent, _, names in listings if "SKILL.md" in names]
    settings: dict[str, Any] = provider | {
        "allow_login_shell": False,  # A profile would put the user's PATH back.
        "approval_policy": "never",
        "default_permissions": "trial",
        "developer_instructions": _INSTRUCTIONS.format(request.repository),
        "features": dict.fromkeys(_DISABLED_FEATURES, False),
        "include_environment_context": False,  # These two would name each hidden path.
        "include_permissions_instructions": False,
        "permissions": {"trial": {"extends": ":workspace", "filesystem": access}},
        "project_root_markers": [_PROJECT_ROOT_MARKER],
        "shell_environment_policy": {"inherit": "core", "set": {**request.environment, **_NO_RC_FILES}},
        "web_search": "disabled",
    }
    settings |= {"model": request.model} if request.model else {}
    arguments = [*_CODEX_ARGUMENTS, *(f"--config={name}={to_toml(value)}" for name, value in settings.items())]
    disabled_skills = ", ".join(to_toml({"path": str(path), "enabled": False}) for path in user_skills)
    arguments += [f"--config=skills.config=[{disabled_skills}]", "-"]
    prompt = f"$review-loop:{request.skill} {request.text}" if request.skill else request.text
    output, errors = program.run(arguments, prompt, request.repository, {**request.environment, **credentials})
    events = last_events(output, errors)
    # Codex emits no event when its sandbox fails to start, so treat "no command ran" as that failure.
    if "command_execution" not in events and request.must_run_command:
        note = "codex ran no command, so it never saw the change; check that its sandbox starts"
        raise ModelError(StopReason.FAILED, note)
    models = [settings["model"]] if "model" in settings else []
    return HostReply(events.get("agent_message", {}).get("text", ""), models)


HOSTS = {"claude": ask_claude, "codex": ask_codex}
