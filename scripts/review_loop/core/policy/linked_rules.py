"""Files that count as rules because a rule file links to or imports them, or a config names them (R3)."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import SYMLINK, Commit, Unreadable
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.lesson import LESSONS_FILE, is_lessons_file
from review_loop.core.levels import Level
from review_loop.core.policy.floor import Floor, FloorRule
from review_loop.core.policy.rule_files import IMPORTABLE_FILES, POINTERS
from review_loop.core.regexes import lazy_regex

_IMPORTERS = (*IMPORTABLE_FILES["rules"], "AGENTS.override.md", "AGENT.md", "CLAUDE.local.md", "QWEN.md")
_IMPORT = lazy_regex(r"(?ms)^```.*?^```|`[^`\n]*`|(?<!\S)@(\S*\w)")
# Cursor's, Copilot's and Kiro's rules also point at source code as an example, so only documents are followed.
_LINKERS = Patterns(
    [*IMPORTABLE_FILES["copilot"], *IMPORTABLE_FILES["cursor"], "**/.kiro/steering", "**/.claude/rules"]
)
_LINK = lazy_regex(r"(?:(?<!\S)@|\]\((?:mdc:)?|#\[\[file:)([^\s()\[\]#:]+\.(?:mdc|mdx?|rst|adoc|txt))\b")
_COMMENT_OR_LAST_COMMA = lazy_regex(r'(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/|,(?=\s*[\]}])')
_CONFIG_ENDINGS = (".json", ".jsonc", ".yml", ".yaml", ".toml")
_MAX_FILE_BYTES = 1_000_000


def with_linked_rules(floor: Floor, tree: Commit) -> Floor:
    configs = (path for path in tree.entries if path.endswith(_CONFIG_ENDINGS))
    named = Patterns(pattern for path in configs for pattern in _patterns_named_by(path, tree))

    def is_rule(path: str) -> bool:
        return named.matches(path) or any(rule.guards_rules for rule in floor.rules_for(path))

    reached = [
        path
        for path, entry in tree.entries.items()
        if (entry.mode == SYMLINK or path.endswith(_IMPORTERS) or _is_linker(path)) and is_rule(path)
    ]
    for path in reached:  # The list grows, so links are followed to any depth.
        targets = dict.fromkeys(_link_targets(path, tree))
        reached += [each for each in targets if each not in reached and not is_lessons_file(each)]
    linked = [anchored_pattern(path) for path in reached if path != "." and not is_rule(path)]
    groups = {"a file that they link to or import": linked, "a file that a review tool's config names": named.patterns}
    patterns = {why: Patterns([*paths, f"!{LESSONS_FILE}"]) for why, paths in groups.items() if paths}
    return Floor((*floor.rules, *(FloorRule(patterns[why], Level.HIGH, why, guards_rules=True) for why in patterns)))


def _is_linker(path: str) -> bool:
    return path.endswith((".md", ".mdc", ".cursorrules")) and _LINKERS.matches(path)


def _join_path(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name)).lstrip("/")


def _base_folders(path: str) -> set[str]:
    """Return where the paths in a tool's file may start: beside it, or in the folder that holds the tool's own."""
    folder = posixpath.dirname(path)
    return {folder, re.sub(r"(?:^|/)\.[^/]+(?:/.*)?$", "", folder)}


def _read_text(path: str, tree: Commit) -> str:
    with suppress(Unreadable):
        return (tree.read(path, _MAX_FILE_BYTES) or b"").decode("utf-8-sig", "replace")
    return ""


def _link_targets(path: str, tree: Commit) -> list[str]:
    if path not in tree.entries:
        return []
    folder = posixpath.dirname(path)
    if tree.entries[path].mode == SYMLINK:
        return [_join_path(folder, _read_text(path, tree))]
    if _is_linker(path):
        names = _LINK.findall(_read_text(path, tree))
        targets = [_join_path(start, name) for name in names for start in sorted(_base_folders(path))]
    else:
        names = _IMPORT.findall(_read_text(path, tree)) if path.endswith(".md") else []
        targets = [_join_path(folder, name) for name in names if name]
    return [target for target in targets if target in tree.entries]


def _patterns_named_by(path: str, tree: Commit) -> Iterator[str]:
    """Yield patterns for the files that this one names, if it is a tool's config."""
    for pointers in (tool for tool in POINTERS if tool.configs.matches(path)):
        for key, value in _strings_with_keys(_parse_settings(path, tree)):
            if not value.strip("./ ") or value.startswith("!"):
                continue
            if key in pointers.names:
                yield value
            elif key in pointers.paths:
                yield from (f"/{_join_path(start, value)}" for start in sorted({"", *_base_folders(path)}))


def _parse_settings(path: str, tree: Commit) -> Any:
    """Return None for a config that cannot be parsed, which its tool cannot follow either."""
    text = _read_text(path, tree)
    if tree.entries[path].mode == SYMLINK:
        text = _read_text(_join_path(posixpath.dirname(path), text), tree)
    with suppress(Failure, ValueError, RecursionError):
        if path.endswith(".toml"):
            import tomllib

            return tomllib.loads(text)
        if path.endswith((".yml", ".yaml")):
            from review_loop.core.policy.checked_yaml import load_yaml  # Its libraries are slow to import.

            return load_yaml(text, path, strict_keys=False)[1]
        return json.loads(_COMMENT_OR_LAST_COMMA.sub(lambda found: found[1] or "", text))
    return None


def _strings_with_keys(settings: Any) -> Iterator[tuple[object, str]]:
    pending: list[tuple[object, Any]] = [("", settings)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, each) for each in value]
        elif isinstance(value, str):
            yield key, value
