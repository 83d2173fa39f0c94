"""A model that does what a skill says, knowing only what the host delivered."""

import re
from pathlib import PurePosixPath

from hosts.drivers import ClaudeCode
from hosts.models import Call
from pack.skill_validator import COMMAND, code_lines


def load(host, skill, request):
    """The steps that bring a skill's text, for `yield from`. Returns that text."""
    if isinstance(host, ClaudeCode):
        assert f"- {skill}: " in request.text, f"{skill} was not offered"
        request = yield Call("Skill", {"skill": skill})
        return request.text.rpartition("Base directory for this skill:")[2]
    # Codex delivers a skill that the prompt names, and leaves its placeholder for the model to fill in.
    delivered = re.search(rf"<name>{skill}</name>\n<path>(.*?)</path>(.*?)</skill>", request.text, re.DOTALL)
    assert delivered, f"{skill} was not delivered"
    return delivered[2].replace("${CLAUDE_SKILL_DIR}", str(PurePosixPath(delivered[1]).parent))


def commands(text):
    return [line for line in code_lines(text) if COMMAND.search(line) and not line.startswith("allowed-tools")]


def follow(host, skill, repository, pick=lambda found: found[:1]):
    """One turn that loads `skill` and runs the commands that `pick` takes from it. Returns what each gave the model."""
    results = []

    def script(request):
        text = yield from load(host, skill, request)
        for line in pick(commands(text)):
            results.append((yield host.command(line)).result)

    mention = "" if isinstance(host, ClaudeCode) else f"${skill} "
    host.turn(f"{mention}How much review does this need?", script, repository)
    return results


def skip_first_run(host, source):
    """Fill the cache as a first run does. A host runs the plugin from `source`, or from its own copy."""
    cache = host.home / ".cache/review-loop"
    for launcher in [source / "scripts/review-loop", *host.home.rglob("scripts/review-loop")]:
        compiled = cache.joinpath("bytecode", *launcher.resolve().parent.parts[1:])
        compiled.parent.mkdir(parents=True, exist_ok=True)
        compiled.symlink_to(host.ready_bytecode())
    (cache / "environments").symlink_to(host.ready_packages().parent)


def set_up_with_hooks(host, source):
    """The plugin is installed and past its first run, its hooks are approved, and any command may run."""
    host.install(source)
    skip_first_run(host, source)
    if isinstance(host, ClaudeCode):
        host.headless = ("--allowedTools", "Skill,Bash", "-p")
    else:
        host.headless += ("--dangerously-bypass-hook-trust",)
