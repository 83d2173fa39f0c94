"""The attributes that a change has no say in (R1): the protected branch's, and the user's own."""

import os
from collections.abc import Mapping
from pathlib import Path

from review_loop.git import attributes
from review_loop.git.entries import Entry
from review_loop.git.repository import Repository

_BUILT_IN = "[attr]binary -diff -merge -text"


class TrustedAttributes:
    """The protected branch's attributes lie over the user's general ones, and under those of this clone."""

    def __init__(self, repository: Repository, protected: Mapping[str, Entry]) -> None:
        self._repository, self._protected = repository, protected
        files = [("", _BUILT_IN), ("", self._general())]
        for path in sorted((path for path in protected if f"/{path}".endswith(f"/{attributes.FILE}")), key=len):
            files.append((path.removesuffix(attributes.FILE), self._stored(path)))
        files.append(("", _text(repository.root / repository.run("rev-parse", "--git-path", "info/attributes"))))
        self._rules = [rule for rule in attributes.parse_rules(files) if rule.values.keys() & {"filter", "diff"}]

    def filter_of(self, path: str) -> str | None:
        value = attributes.value_of(self._rules, path, "filter")
        return value if isinstance(value, str) else None

    def hides_text(self, path: str) -> bool:
        """Whether `git diff` says only that binary files differ."""
        value = attributes.value_of(self._rules, path, "diff")
        if isinstance(value, str):
            return self._repository.config.get(f"diff.{value}.binary", "no").lower() in ("", "true", "yes", "on", "1")
        return value is False

    def _general(self) -> str:
        root = self._repository.root
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/attributes")
        file = root / os.path.expanduser(self._repository.config.get("core.attributesfile", usual))
        for name in (Path(os.path.normpath(file)), Path(os.path.realpath(file))):
            if name.is_relative_to(root):
                path = name.relative_to(root).as_posix()
                if path in self._protected or self._repository.attempt("check-ignore", "--", path).status:
                    return _text(file) if path.startswith(".git/") else self._stored(path)
        return _text(file)

    def _stored(self, path: str) -> str:
        entry = self._protected.get(path)
        if entry and entry.is_file and entry.oid:
            return self._repository.content(entry.oid).decode("utf-8-sig", "surrogateescape")
        return ""


def _text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError:
        return ""
