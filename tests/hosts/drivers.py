"""The real Claude Code and Codex, each in a fresh home, with an empty environment and a scripted model."""

import json
import os
import shutil
import sys
from pathlib import Path

from hosts.models import AnthropicMessages, Call, OpenAIResponses

PLUGIN = "review-loop@review-loop"


class Host:
    def __init__(self, programs, folder, network):
        self.program = programs / self.name
        self.home = folder / "my home"
        self.home.mkdir()
        self.network = network
        self.model = self.wire()
        self.bin = folder / "bin"  # No space: Codex's saved approvals never match a quoted program.
        self.bin.mkdir()
        (self.bin / "python3").symlink_to(os.path.realpath(sys.executable))
        for name in ("node", "git"):
            (self.bin / name).symlink_to(shutil.which(name))
        self.environment = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.configure(network.serve(self.model.handler()))

    def run(self, *arguments, cwd=None):
        done = self.network.run([self.program, *map(str, arguments)], cwd or self.home, self.environment)
        if self.model.failure:
            raise self.model.failure
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def turn(self, prompt, script, cwd):
        """One prompt, answered by `script`. Returns what the host printed."""
        self.model.play(script)
        return self.run(*self.headless, prompt, cwd=cwd)


class ClaudeCode(Host):
    name = "claude"
    wire = AnthropicMessages
    plain_skills = Path(".claude/skills")
    # Only loading a skill is granted. Running its command must be allowed by the skill's own `allowed-tools`.
    headless = ("--permission-mode", "default", "--allowedTools", "Skill", "-p")

    def configure(self, url):
        self.environment |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def install(self, source):
        self.run("plugin", "marketplace", "add", source)
        self.run("plugin", "install", PLUGIN)

    @staticmethod
    def command(line):
        return Call("Bash", {"command": line})


class Codex(Host):
    name = "codex"
    wire = OpenAIResponses
    plain_skills = Path(".agents/skills")
    # The sandbox that an interactive Codex gives a repository. `exec` alone would be read-only.
    headless = ("exec", "--sandbox", "workspace-write")

    def configure(self, url):
        self.environment |= {"CODEX_HOME": str(self.home / ".codex"), "MODEL_KEY": "dummy"}
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/config.toml").write_text(
            'model = "scripted"\nmodel_provider = "scripted"\n'
            "allow_login_shell = false\n"  # /etc/profile would replace PATH, and with it the Python under test.
            "check_for_update_on_startup = false\n[analytics]\nenabled = false\n"
            "[features]\nunbounded_connection_retries = false\n"
            "[model_providers.scripted]\n"
            f'name = "scripted"\nbase_url = "{url}/v1"\nwire_api = "responses"\nenv_key = "MODEL_KEY"\n'
        )

    def install(self, source):
        self.run("plugin", "marketplace", "add", source)
        self.run("plugin", "add", PLUGIN)

    def approve(self, words):
        """Let one command run outside the sandbox, with the rule that Codex saves when a user says "always"."""
        (self.home / ".codex/rules").mkdir(exist_ok=True)
        (self.home / ".codex/rules/default.rules").write_text(
            f'prefix_rule(pattern={json.dumps(words)}, decision="allow")\n'
        )

    @staticmethod
    def command(line):
        return Call("exec_command", {"cmd": line, "yield_time_ms": 120_000})
