"""Which files use a definition. It goes by names, so it is an estimate."""

import re
from collections.abc import Sequence
from posixpath import dirname

from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.languages.base import DISTINCTIVE_NAME, Language
from review_loop.core.languages.roles import Role, module_name, role_of_path
from review_loop.core.languages.table import language_of, suffixes_of
from review_loop.router.signals.pairing import CodeUnit

_MAX_FILES = 500
_MAX_BYTES = 2_000_000


class NameUsage:
    def __init__(self) -> None:
        self.users: list[str] = []
        self.is_defined_elsewhere = False  # As a method, which a class may inherit without saying so.


def written_name(unit: CodeUnit) -> list[str]:
    """The name that callers write, after the type that they reach it through, if any."""
    unwritten = ("module", "exports", *(unit.side.language.constructors if unit.side.language else ()))
    parts = [part for part in unit.qualified.split(".") if part not in unwritten]
    return list(dict.fromkeys(parts[-2:])) or [_module(unit)]


def usages_of(units: Sequence[CodeUnit], head: Snapshot) -> list[NameUsage]:
    names = {written_name(unit)[-1] for unit in units} - {""}
    families = [unit.side.language.family if unit.side.language else "" for unit in units]
    suffixes = {suffix for family in families for suffix in suffixes_of(family)}
    usages = [NameUsage() for _ in units]
    for path in head.files_mentioning(sorted(names), sorted(suffixes))[:_MAX_FILES] if names else ():
        try:
            text = (head.read(path, _MAX_BYTES) or b"").decode(errors="replace")
        except Unreadable:
            continue
        language = language_of(path)
        for unit, family, usage in zip(units, families, usages, strict=True):
            if language and language.family == family and path != unit.side.file.path:
                usage.is_defined_elsewhere |= f" def {unit.name}(" in text and role_of_path(path) is Role.CODE
                if _uses(unit, path, text, language):
                    usage.users.append(path)
    return usages


def _uses(unit: CodeUnit, path: str, text: str, language: Language) -> bool:
    *owner, name = written_name(unit)
    if not name or name not in text:
        return False
    folder, is_distinctive = dirname(unit.side.file.path), len(name) >= DISTINCTIVE_NAME
    if owner:
        is_related = is_distinctive or (language.folder_is_package and dirname(path) == folder) or owner[0] in text
        return is_related and _is_in_code(text, name, r"(?:\.|::)")
    if (before := language.use_pattern(name, unit.side.file.path, path, text)) is not None:
        return _is_in_code(text, name, before)
    if re.search(rf"(?m)^(?:def|class|function|fn) {re.escape(name)}\b", text):  # It has its own.
        return False
    # `json.loads` is not our `loads`, but `our_module.loads` is.
    ours = "|".join(map(re.escape, {_module(unit), *folder.split("/")} - {""}))
    qualifier = rf"(?:{ours})\." if folder and not is_distinctive else r"\."
    return _is_in_code(text, name, rf"(?:(?<![\w.])|{qualifier})")


def _is_in_code(text: str, name: str, before: str) -> bool:
    """Whether the name follows the pattern `before`, outside comments and strings."""
    pattern = re.compile(rf"{before}{re.escape(name)}(?!\w)")
    lines = (line for line in text.split("\n") if name in line and not line.lstrip().startswith(("#", "//", "*", "/*")))
    return any(pattern.search(re.sub(r"""["'][^"'/{]*+["']""", "", line[:2000])) for line in lines)


def _module(unit: CodeUnit) -> str:
    return module_name(unit.side.file.base_path or unit.side.file.path)
