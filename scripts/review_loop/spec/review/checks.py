"""Parse the checks, and compare them with the seal. A check is a test whose name starts with its requirement."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, field

from review_loop.core.errors import Failure
from review_loop.core.languages.syntax.outline import definitions, reachable_names
from review_loop.core.languages.syntax.testcases import DeclaredTest, disable_test, find_tests
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.masking import has_placeholder
from review_loop.core.text import decode
from review_loop.spec.review.session import digest

_MAX_DIR_BYTES = 2_000_000
_IGNORED_FILE = re.compile(r"(?:^|/)(?:__pycache__/|\.)|~$")
_REQUIREMENT_TAG = re.compile(r"(?:[Tt]est_?)?[\[( ]*((?:[Rr]-?\d{1,4}(?![\d])[\W_]*)+)((?i:as[ _-]?before))?")


class SpecCheck(Struct, frozen=True):
    file: str
    name: str
    groups: tuple[str, ...]
    line: int
    requirements: tuple[str, ...]
    guards_old_behaviour: bool = field(name="as_before")  # Such a check may pass on the base too.
    asserts: bool
    digest: str

    @property
    def key(self) -> tuple[str, ...]:
        return (self.file, *self.groups, self.name)


class CheckFile(Struct, frozen=True):
    path: str
    sha256: str
    checks: tuple[SpecCheck, ...] = ()  # Empty in a file of helpers or data.
    shared_digest: str = field(name="shared", default="")  # Of the text outside the checks and imports.
    imported: tuple[str, ...] = ()  # One entry for each imported name, which is the entry's last word.
    fault: str = ""


class SealState(StrEnum):
    SEALED = "sealed"
    ADDED = "added"
    EDITED = "edited"
    HELPERS_EDITED = "helpers_edited"
    REMOVED = "removed"


def read_checks_folder(folder: Path) -> dict[str, bytes]:
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*"))}
    files = {name: file for name, file in files.items() if not _IGNORED_FILE.search(name)}
    if link := next((file for file in files.values() if file.is_symlink()), None):
        raise Failure(f"{link} is a link, and what it points to could change after the seal.", "copy the file instead")
    if sum(file.stat().st_size for file in files.values() if file.is_file()) > _MAX_DIR_BYTES:
        raise Failure(f"{folder} holds over {_MAX_DIR_BYTES:,} bytes.", "keep only the checks and their helpers there")
    return {name: file.read_bytes() for name, file in files.items() if file.is_file()}


def parse_requirement_tag(names: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """From a test's groups and name, outermost first, return its requirements and whether it guards old behaviour."""
    tags = [tag for name in names if (tag := _REQUIREMENT_TAG.match(name))]
    numbers = re.findall(r"\d+", tags[-1][1]) if tags else []
    return tuple(dict.fromkeys(f"R{int(number)}" for number in numbers)), any(tag[2] for tag in tags)


def parse_check_file(path: str, data: bytes) -> CheckFile:
    sha256 = hashlib.sha256(data).hexdigest()
    if has_placeholder(data.decode(errors="replace")):
        return CheckFile(path, sha256, fault="it holds masked text ([secret:...]), which is never run; make up a value")
    try:
        tree = parse_tree(path, data)
    except TooComplex as reason:
        return CheckFile(path, sha256, fault=f"it is {reason}")
    except Failure:
        return CheckFile(path, sha256, fault="it is not UTF-8 text")
    if tree is None:
        return CheckFile(path, sha256, tuple(_checks_by_line(path, data, sha256)), sha256)
    tests, imports = find_tests(tree), tree.find(tree.grammar.imports)
    imports = [node for node in imports if not any(test.begin <= node.begin < test.stop for test in tests)]
    cut_out = sorted([*((test.begin, test.stop) for test in tests), *((node.begin, node.stop) for node in imports)])
    starts, stops = [0, *(stop for _, stop in cut_out)], [*(begin for begin, _ in cut_out), len(tree.text)]
    shared = "".join(tree.text[start:stop] for start, stop in zip(starts, stops, strict=True))
    # Confirm with the compiler, since the parser rejects some valid code. Running the checks finds any other error.
    error = tree.language.compile_error(tree.text) if tree.syntax_errors else None
    return CheckFile(
        path,
        sha256,
        checks=tuple(_parse_check(path, test, tree.text) for test in tests),
        shared_digest=digest(line.rstrip() for line in shared.split("\n") if line.strip(" \t;")),
        imported=tuple(sorted({imported for node in imports for imported in _imported_names(node.text)})),
        fault=f"it does not parse: {error}" if error else "",
    )


def _imported_names(statement: str) -> Iterator[str]:
    source = re.search(r"\bfrom\s+\S+", statement)
    origin = source[0].rstrip(";") if source else ""
    for part in re.split(r"[,;\n{}()]|\bimport\b", statement.replace(origin, "")):
        if words := part.split():
            yield " ".join([origin, *words])


def _only_adds_imports(old: Collection[str], new: Collection[str]) -> bool:
    """Whether the imports were only added to, without `*` or a rebound name that could alter a sealed check."""
    taken = {"*", *(imported.split()[-1] for imported in old)}
    return set(old) <= set(new) and taken.isdisjoint(imported.split()[-1] for imported in set(new) - set(old))


def _parse_check(path: str, test: DeclaredTest, text: str) -> SpecCheck:
    requirements, guards_old = parse_requirement_tag([*test.groups, test.name])
    body_digest = digest([text[test.begin : test.stop]])
    return SpecCheck(path, test.name, test.groups, test.line, requirements, guards_old, test.asserts, body_digest)


def _checks_by_line(path: str, data: bytes, sha256: str) -> Iterator[SpecCheck]:
    """Find checks by regex, for a language with no parser. Any edit of the file counts as an edit of every check."""
    for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
        named = re.search(r"\b([Tt]est_?[Rr]\d\w*)|\b(?:it|test)\b[ (]*[\"']([Rr]\d[^\"']*)", line)
        if named and not path.endswith((".md", ".txt", ".json", ".csv")):
            name = named[1] or named[2]
            requirements, guards_old = parse_requirement_tag([name])
            yield SpecCheck(path, name, (), number, requirements, guards_old, asserts=True, digest=sha256)


def keep_only_checks(file: CheckFile, data: bytes, kept: Collection[SpecCheck]) -> bytes:
    """Disable the file's checks that are not in `kept`. They are not deleted, since Go rejects unused imports."""
    tree = None if all(check in kept for check in file.checks) else parse_tree(file.path, data)
    if tree is None:
        return data
    text, off = tree.text, {check.key for check in file.checks if check not in kept}
    for test in reversed([test for test in find_tests(tree) if (file.path, *test.groups, test.name) in off]):
        text = text[: test.begin] + disable_test(text[test.begin : test.stop], test, tree.language) + text[test.stop :]
    return text.encode()


def words_used(check: SpecCheck, data: bytes) -> set[str]:
    """Return the names in a check, and in the helpers of its file that it calls."""
    tree = parse_tree(check.file, data)
    if tree is None:
        return set(re.findall(r"\w+", data.decode(errors="replace")))
    own = (tree.text[test.begin : test.stop] for test in find_tests(tree) if check.key[1:] == (*test.groups, test.name))
    return reachable_names(set(re.findall(r"\w+", " ".join(own))), definitions(tree))


@lru_cache(maxsize=16)
def parse_tree(path: str, data: bytes) -> Tree | None:
    language = parsed_language_of(path)
    return Tree(decode(data, path).replace("\r\n", "\n"), language) if language else None


def compare_with_seal(sealed: Sequence[CheckFile], now: Sequence[CheckFile]) -> list[tuple[SpecCheck, SealState]]:
    """Return every current or removed check, with how it has changed since the seal."""
    sealed_checks = {check.key: (check, file) for file in sealed for check in file.checks}
    has_new_helpers = _helpers(sealed) != _helpers(now)
    found = []
    for file in now:
        for check in file.checks:
            old, old_file = sealed_checks.pop(check.key, (None, file))
            has_same_helpers = not has_new_helpers and old_file.shared_digest == file.shared_digest
            if old is None:
                found.append((check, SealState.ADDED))
            elif old.digest != check.digest:
                found.append((check, SealState.EDITED))
            elif has_same_helpers and _only_adds_imports(old_file.imported, file.imported):
                found.append((check, SealState.SEALED))
            else:
                found.append((check, SealState.HELPERS_EDITED))
    return [*found, *((check, SealState.REMOVED) for check, _ in sealed_checks.values())]


def _helpers(files: Iterable[CheckFile]) -> Mapping[str, str]:
    return {file.path: file.sha256 for file in files if not file.checks and not file.fault}
