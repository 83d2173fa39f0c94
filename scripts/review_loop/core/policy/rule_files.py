"""The files that instruct a reviewer or an agent, ours or another tool's. To change one is to change the rules (R3).

The floor, the reviewers' guidelines and `lessons import` all read these tables.
"""

from typing import NamedTuple

from review_loop.core.globs import Patterns

# What our own reviewers are given, unless the config names other files.
GUIDELINES_IN_ANY_FOLDER = ("AGENTS.md", "CLAUDE.md")
GUIDELINES_AT_THE_TOP = (
    "REVIEW.md",
    ".github/copilot-instructions.md",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
)

# What `lessons import` knows by its name, by format.
IMPORTABLE_FILES = {
    "copilot": ("*copilot-instructions.md", "*.instructions.md"),
    "cursor": ("*.mdc", "*.cursorrules", "BUGBOT.md", "**/.cursor/rules/**/*.md"),
    "rules": ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "REVIEW.md"),
}

# Below the top, these count only in capitals. In small letters they are ordinary pages, such as docs/review.md.
IN_CAPITALS = ("REVIEW.md", "AGENT.md", "CODEBUDDY.md", "CRUSH.md", "QODO.md", "QWEN.md", "WARP.md")

_BY_TOOL = {
    "several tools": "AGENTS.override.md SKILL.md .agent .agents .rules .mcp.json .aiignore .aiexclude",
    "Aider": ".aider.conf.y*ml .aiderignore",
    "Amazon Q": ".amazonq",
    "Augment": ".augment .augment-guidelines",
    "Bito": ".bito.y*ml",
    "Claude Code": "CLAUDE.local.md .claude .claude-plugin",
    "Cline": ".cline .clinerules .clineignore",
    "CodeAnt": ".codeant",
    "CodeRabbit": ".coderabbit .coderabbit.*",
    "Codex": ".codex .codex-plugin /.github/codex",
    "Cody": "**/.sourcegraph/*.rule.md",
    "Continue": ".continue .continuerules",
    "Copilot": "/.github/instructions /.github/prompts /.github/agents /.github/chatmodes /.github/skills "
    "/.github/hooks /.github/copilot /.vscode/mcp.json",
    "cubic": "/cubic.y*ml",
    "Cursor and Bugbot": ".cursor .cursorignore",
    "Devin": ".devin",
    "Ellipsis": "/ellipsis.y*ml /.ellipsis.y*ml .ellipsis",
    "Factory": ".factory",
    "Firebase Studio": "/.idx/airules.md /.idx/mcp.json",
    "Firebender": "/firebender.json",
    "Gemini": ".gemini .geminiignore",
    "Gitar": ".gitar",
    "GitLab Duo": "/.gitlab/duo",
    "Goose": ".goosehints",
    "Greptile": ".greptile greptile.json",
    "Grok": ".grok",
    "Junie and JetBrains AI": ".junie .aiassistant",
    "Kilo Code": ".kilo kilo.json kilo.jsonc .kilocode .kilocoderules .kilocodemodes .kilocodeignore",
    "Kiro": "**/.kiro/steering **/.kiro/hooks **/.kiro/settings **/.kiro/agents **/.kiro/skills",  # Not its specs.
    "Kodus": "kodus-config.y*ml .kody",
    "Korbit": ".korbitignore",
    "Macroscope": ".macroscope",
    "OpenCode": ".opencode opencode.json opencode.jsonc",
    "OpenHands": ".openhands",
    "Qodo and PR-Agent": ".pr_agent.toml .qodo /best_practices.md pr_compliance_checklist.y*ml",
    "Qwen Code": ".qwen",
    "Replit": "/replit.md",
    "Roo Code": ".roo .roorules* .roomodes .rooignore",
    "Rovo Dev": ".rovodev",
    "Ruler and Rulesync": ".ruler .rulesync",
    "Sourcery": ".sourcery.y*ml .sourcery",
    "Tabnine": ".tabnine /TABNINE.md",
    "Trae": ".trae",
    "Windsurf": ".windsurf .windsurfrules .codeiumignore",
}

IN_ANY_CASE = (
    *GUIDELINES_IN_ANY_FOLDER,
    *(f"/{path}" for path in (*GUIDELINES_AT_THE_TOP, *IN_CAPITALS)),
    *(pattern for patterns in IMPORTABLE_FILES.values() for pattern in patterns if pattern not in IN_CAPITALS),
    *(pattern for patterns in _BY_TOOL.values() for pattern in patterns.split()),
)


class ConfigPointers(NamedTuple):
    """The keys under which a tool's config names more files of instructions."""

    configs: Patterns
    paths: tuple[str, ...] = ()  # Paths or globs, from the folder that the config is about.
    names: tuple[str, ...] = ()  # File names, in any folder.


POINTERS = (
    ConfigPointers(Patterns(["greptile.json", "**/.greptile/*.json"]), ("path",)),
    ConfigPointers(Patterns([".coderabbit.y*ml"]), ("filePatterns", "files", "rule_dirs", "util_dirs")),
    ConfigPointers(Patterns(["/cubic.y*ml"]), ("file_paths",)),
    ConfigPointers(Patterns([".pr_agent.toml"]), ("repo_context_files",), ("add_repo_metadata_file_list",)),
    ConfigPointers(Patterns([".aider.conf.y*ml"]), ("read",)),
    ConfigPointers(Patterns(["opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc"]), ("instructions",)),
    ConfigPointers(
        Patterns(["**/.gemini/settings.json", "**/.qwen/settings.json"]), (), ("fileName", "contextFileName")
    ),
    ConfigPointers(
        Patterns(["**/.codex/config.toml"]), ("model_instructions_file",), ("project_doc_fallback_filenames",)
    ),
)
