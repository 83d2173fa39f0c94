"""Which files the protected branch's `.gitattributes` mark as generated or vendored."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from review_loop.globs import Glob, glob

_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))(.*)')
_MARK = re.compile(r"(?<!\S)([-!]?)linguist-(generated|vendored)(?:=(\S+))?(?!\S)")


class Mark(NamedTuple):
    folder: str
    pattern: Glob
    name: str
    is_set: bool


class Attributes(NamedTuple):
    marks: tuple[Mark, ...] = ()

    def is_generated(self, path: str) -> bool:
        last = {
            mark.name: mark.is_set
            for mark in self.marks
            if path.startswith(mark.folder) and mark.pattern.matches(path.removeprefix(mark.folder))
        }
        return any(last.values())


def parse_attributes(texts: Mapping[str, str]) -> Attributes:
    """`texts` is by folder, such as "" or "web/". A deeper file overrides the ones above it."""
    return Attributes(
        tuple(
            Mark(folder, glob(entry[1] or entry[2], inside=False), name, not sign and value != "false")
            for folder in sorted(texts, key=len)
            for line in texts[folder].split("\n")
            if (entry := _LINE.match(line)) and (entry[1] or entry[2])
            for sign, name, value in _MARK.findall(entry[3])
        )
    )
