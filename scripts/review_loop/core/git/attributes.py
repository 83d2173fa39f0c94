"""Reading `.gitattributes` files other than those on disk. Git can do that itself only from version 2.40."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from review_loop.core.git.objects import TreeEntry
from review_loop.core.git.repository import Repository
from review_loop.core.globs import Glob, glob

ATTRIBUTES_FILE = ".gitattributes"
AttributeValue = str | bool | None  # True for `name`, False for `-name`, and None for `!name`.

_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))(.*)')
_MACRO = "[attr]"


class AttributeRule(NamedTuple):
    folder: str
    pattern: Glob
    values: Mapping[str, AttributeValue]


def parse_rules(files: Iterable[tuple[str, str]]) -> tuple[AttributeRule, ...]:
    """Each file is given as its folder, such as "" or "web/", and its text. A later file overrides an earlier one."""
    lines = [
        (folder, entry[1] or entry[2], entry[3].split())
        for folder, text in files
        for line in text.split("\n")
        if (entry := _LINE.match(line)) and (entry[1] or entry[2])
    ]
    macros = {
        pattern.removeprefix(_MACRO): words
        for folder, pattern, words in lines
        if pattern.startswith(_MACRO) and not folder
    }
    return tuple(
        AttributeRule(folder, glob(pattern, inside=False), dict(_parse_values(words, macros)))
        for folder, pattern, words in lines
        if not pattern.startswith(_MACRO)
    )


def value_of(rules: Iterable[AttributeRule], path: str, name: str) -> AttributeValue:
    value: AttributeValue = None
    for rule in rules:
        if (
            name in rule.values
            and path.startswith(rule.folder)
            and rule.pattern.matches(path.removeprefix(rule.folder))
        ):
            value = rule.values[name]
    return value


def _parse_values(words: Iterable[str], macros: Mapping[str, list[str]]) -> Iterator[tuple[str, AttributeValue]]:
    for word in words:
        name, has_value, value = word.partition("=")
        if word.startswith("-"):
            yield name[1:], False
        elif word.startswith("!"):
            yield name[1:], None
        else:
            yield name, value if has_value else True
            if word in macros:
                yield from _parse_values(macros[word], {other: body for other, body in macros.items() if other != word})


_BUILT_IN_MACROS = "[attr]binary -diff -merge -text"


class TrustedAttributes:
    """The attributes that a change has no say in (R1): the user's global ones, the protected branch's, the clone's."""

    def __init__(self, repository: Repository, protected: Mapping[str, TreeEntry]) -> None:
        self._repository, self._protected = repository, protected
        files = [("", _BUILT_IN_MACROS), ("", self._global_file())]
        for path in sorted((path for path in protected if f"/{path}".endswith(f"/{ATTRIBUTES_FILE}")), key=len):
            files.append((path.removesuffix(ATTRIBUTES_FILE), self._protected_file(path)))
        files.append(("", _read_text(repository.root / repository.run("rev-parse", "--git-path", "info/attributes"))))
        self._rules = [rule for rule in parse_rules(files) if rule.values.keys() & {"filter", "diff"}]

    def filter_of(self, path: str) -> str | None:
        value = value_of(self._rules, path, "filter")
        return value if isinstance(value, str) else None

    def hides_text(self, path: str) -> bool:
        """Whether `git diff` says only that binary files differ."""
        value = value_of(self._rules, path, "diff")
        if isinstance(value, str):
            return self._repository.config.get(f"diff.{value}.binary", "no").lower() in ("", "true", "yes", "on", "1")
        return value is False

    def _global_file(self) -> str:
        root = self._repository.root
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/attributes")
        file = root / os.path.expanduser(self._repository.config.get("core.attributesfile", usual))
        for name in (Path(os.path.normpath(file)), Path(os.path.realpath(file))):
            if name.is_relative_to(root):
                path = name.relative_to(root).as_posix()
                if path in self._protected or self._repository.attempt("check-ignore", "--", path).status:
                    return _read_text(file) if path.startswith(".git/") else self._protected_file(path)
        return _read_text(file)

    def _protected_file(self, path: str) -> str:
        entry = self._protected.get(path)
        if entry and entry.is_file and entry.oid:
            return self._repository.content(entry.oid).decode("utf-8-sig", "surrogateescape")
        return ""


def _read_text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError:
        return ""
