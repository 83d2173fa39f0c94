"""Starting a real host on one request, with the user's sign-in and nothing else of theirs."""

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
    request: str
    repository: Path  # Its parent is the run's own folder.
    skill: str | None
    pack: Path
    model: str | None
    hidden: Sequence[Path]
    environment: Mapping[str, str]
    must_look: bool


class HostReply(NamedTuple):
    text: str
    models: Sequence[str]


_CLAUDE = (
    "-p", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--permission-mode", "dontAsk",
    "--no-session-persistence", "--output-format", "json", "--tools", "Agent,Bash,Edit,Glob,Grep,Read,Skill,Write",
)  # fmt: skip
# Claude Code itself allows commands that only read the repository, such as `git diff`.
_TESTS = [f"Bash({python} -m {tests} *)" for python in ("python", "python3") for tests in ("unittest", "pytest")]
_CLAUDE_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}


def ask_claude(program: HostProgram, job: HostRequest) -> HostReply:
    arguments, allowed, prompt = [*_CLAUDE, *[f"--model={job.model}"] * bool(job.model)], list(_TESTS), job.request
    if job.skill:
        # A skill's own `allowed-tools` do not reach its sub-agents.
        launchers = [job.pack / "scripts/review-loop", job.pack / "skills" / job.skill / "../../scripts/review-loop"]
        allowed += [f"Bash(python3 {quote}{each}{quote} *)" for each in launchers for quote in ("", '"', "'")]
        allowed += ["Skill", "Edit(.review-loop/answers/**)", "Edit(.review-loop/spec/*/blind/**)"]
        arguments += [f"--plugin-dir={job.pack}", f"--add-dir={job.pack}"]
        prompt = f"/review-loop:{job.skill} {job.request}"
    arguments += ["--allowedTools", *allowed]
    printed, complaint = program.run(arguments, prompt, job.repository, {**job.environment, **_CLAUDE_ENVIRONMENT})
    try:
        result = json.loads(printed)
        text, models = str(result.get("result") or ""), list(result["modelUsage"])
    except (ValueError, AttributeError, KeyError):
        raise model_error(None, complaint) from None
    if result.get("is_error"):
        raise model_error(result.get("api_error_status"), text or str(result.get("errors") or complaint))
    return HostReply(text, models)


_CODEX = ("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check")
_OFF = (
    "apps", "browser_use", "computer_use", "hooks", "image_generation", "memories", "plugins", "shell_snapshot",
    "tool_suggest", "unbounded_connection_retries",
)  # fmt: skip
_ROOT_MARK = ".top"  # Codex looks for skills from the repository up to the folder that holds this.
_NO_RC_FILES = {"SHLVL": "2", "ZDOTDIR": os.devnull}  # A top-level bash reads .bashrc if its input is a socket.
_SETTING = "You work in the git repository at {}, in a sandbox with no network. Nobody can approve a command."


def ask_codex(program: HostProgram, job: HostRequest) -> HostReply:
    """A plugin can only be installed in the user's own Codex folder, so the skills are given as plain folders."""
    own, secrets = provider_settings()
    home, folder = codex_home().resolve(), job.repository.parent
    theirs = [each for each in (home / "skills", Path.home() / ".agents/skills") if each.is_dir()]
    hidden = [each.resolve() for each in (*job.hidden, job.pack, *theirs, home / "plugins") if each.exists()]
    (folder / _ROOT_MARK).touch()
    if job.skill:
        shutil.copytree(job.pack, folder / ".agents")
    access = {str(each): "deny" for each in hidden} | {str(folder): "write"}
    skills = [
        Path(top, "SKILL.md")
        for each in theirs
        for top, _, names in os.walk(each, followlinks=True)
        if "SKILL.md" in names
    ]
    settings: dict[str, Any] = own | {
        "allow_login_shell": False,  # A profile would put the user's PATH back.
        "approval_policy": "never",
        "default_permissions": "trial",
        "developer_instructions": _SETTING.format(job.repository),
        "features": dict.fromkeys(_OFF, False),
        "include_environment_context": False,  # These two would name each hidden path.
        "include_permissions_instructions": False,
        "permissions": {"trial": {"extends": ":workspace", "filesystem": access}},
        "project_root_markers": [_ROOT_MARK],
        "shell_environment_policy": {"inherit": "core", "set": {**job.environment, **_NO_RC_FILES}},
        "web_search": "disabled",
    }
    settings |= {"model": job.model} if job.model else {}
    arguments = [*_CODEX, *(f"--config={name}={to_toml(value)}" for name, value in settings.items())]
    switched_off = ", ".join(to_toml({"path": str(each), "enabled": False}) for each in skills)
    arguments += [f"--config=skills.config=[{switched_off}]", "-"]
    prompt = f"$review-loop:{job.skill} {job.request}" if job.skill else job.request
    printed, complaint = program.run(arguments, prompt, job.repository, {**job.environment, **secrets})
    events = last_events(printed, complaint)
    # A sandbox that cannot start leaves no event. Only a tutor can answer without a look at the change.
    if "command_execution" not in events and job.must_look:
        raise ModelError(
            StopReason.FAILED, "codex ran no command, so it never saw the change; check that its sandbox starts"
        )
    return HostReply(
        events.get("agent_message", {}).get("text", ""), [settings["model"]] if "model" in settings else []
    )


HOSTS = {"claude": ask_claude, "codex": ask_codex}
