"""CODEOWNERS, as GitHub reads it or, for a GitLab project, with sections."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from review_loop.core.globs import Glob, glob

LARGEST_CODEOWNERS = 3_000_000
_EMAIL = r"[^\s@#]+@[^\s@]+\.\w+"
_GITHUB_OWNER = re.compile(rf"@\w[\w-]*(?:/[\w.-]+)?|{_EMAIL}")
_GITLAB_OWNER = re.compile(rf"(?<![\w@])@@?\w(?:[\w./-]*\w)?|{_EMAIL}")
_SECTION = re.compile(r"(?P<optional>\^)?\[(?P<name>[^\]]+)\](?:\[(?P<count>[^\]]*)\])?(?P<owners>\s.*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")


class OwnerRule(NamedTuple):
    pattern: Glob
    owners: tuple[str, ...]
    excludes: bool = False


class OwnerSection(NamedTuple):
    name: str
    approvals: int  # 0 for an optional section.
    rules: list[OwnerRule]


class OwnerGroup(NamedTuple):
    owners: tuple[str, ...]
    approvals: int
    section: str


class CodeOwners(NamedTuple):
    sections: tuple[OwnerSection, ...] = ()
    skipped: tuple[int, ...] = ()  # Lines that the forge would skip as invalid.

    def groups_for(self, path: str) -> Iterator[OwnerGroup]:
        for section in self.sections:
            matching = [rule for rule in section.rules if rule.pattern.clue in path and rule.pattern.matches(path)]
            if matching and matching[-1].owners and not any(rule.excludes for rule in matching):
                yield OwnerGroup(matching[-1].owners, section.approvals, section.name)


def has_sections(text: str) -> bool:
    return any(_SECTION.fullmatch(line) for _, line in _lines(text))


def parse_github(text: str) -> CodeOwners:
    rules, skipped = [], []
    for number, line in _lines(text):
        entry = _ENTRY.fullmatch(line)
        pattern, owners = (entry[1], re.sub(r"#.*", "", entry[2]).split()) if entry else ("!", [])
        if pattern.startswith(("!", "\\#")) or "***" in pattern or not all(map(_GITHUB_OWNER.fullmatch, owners)):
            skipped.append(number)
        elif pattern != "/":
            # Unlike in gitignore, `docs/*` stops at the folder's own files.
            rules.append(OwnerRule(glob(pattern, ranges=False, inside=not pattern.endswith("/*")), tuple(owners)))
    return CodeOwners((OwnerSection("", 1, rules),), tuple(skipped))


def parse_gitlab(text: str) -> CodeOwners:
    sections = {"": OwnerSection("", 1, [])}
    current, defaults = "", list[str]()
    for _, line in _lines(text):
        if heading := _SECTION.fullmatch(line):
            current, defaults = heading["name"].lower(), _GITLAB_OWNER.findall(heading["owners"] or "")
            asked = re.fullmatch(r"\s*(\d{1,4})\s*", heading["count"] or "")
            approvals = 0 if heading["optional"] else max(1, int(asked[1]) if asked else 1)
            same = sections.get(current, OwnerSection(heading["name"], 0, []))
            sections[current] = same._replace(approvals=max(same.approvals, approvals))
        elif entry := _ENTRY.fullmatch(line):
            owners = _GITLAB_OWNER.findall(entry[2]) or defaults
            sections[current].rules.append(OwnerRule(_gitlab_glob(entry[1]), tuple(owners), entry[1].startswith("!")))
    return CodeOwners(tuple(sections.values()))


def _gitlab_glob(typed: str) -> Glob:
    # A relative path matches at any depth, and only a trailing slash takes in a folder's files.
    pattern = re.sub(r"/\*\*$", "/*", typed.removeprefix("!"))
    return glob(pattern if pattern.startswith("/") else f"**/{pattern}", inside=pattern.endswith("/"))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate((line.strip() for line in re.split(r"\r\n?|\n", text)), 1)
    return ((number, line) for number, line in lines if line and not line.startswith("#"))
