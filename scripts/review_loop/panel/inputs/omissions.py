"""Which files and lines are left out of what reviewers see, and whether a review is complete without them."""

import codecs
import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus, Omission
from review_loop.core.change.limits import LARGEST_COMPARED, LONG_LINE
from review_loop.core.change.versions import SNIFFED_BYTES, is_binary
from review_loop.core.git.snapshot import EXECUTABLE, Snapshot
from review_loop.core.languages import roles
from review_loop.core.languages.roles import PROGRAM_SUFFIXES, Role, is_lock_file, role_of_path
from review_loop.core.masking.files import is_secrets_file
from review_loop.core.policy.policy import Policy
from review_loop.core.text import count
from review_loop.panel.inputs.chunks import byte_size, escape_invisible
from review_loop.panel.review import OmittedFile
from review_loop.router.size_limit import is_data, is_known_generated, is_rule_file

_MAX_LONG_LINES_BYTES = 64_000  # Limit for one file.
_SMALL_PATCH_BYTES = 100_000
_CONFIG_SUFFIXES = ("", ".json", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".ipynb")
_EXECUTED_PATH = re.compile(
    r"(?i)\.(?:sql|x?html?|mk|cmake|gradle)$|(?:^|[/.])(?:docker|container|make|jenkins)file(?:\.\w+)?$"
)
_BUNDLE_SUFFIXES = (".js", ".mjs", ".cjs", ".css", ".json")
_OPAQUE_SUFFIXES = (*PROGRAM_SUFFIXES, ".zip", ".gz", ".tar", ".sqlite", ".sqlite3", ".db", ".parquet", ".ds_store")
_SVG = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*|<!DOCTYPE[^>\[]*>\s*)*+<svg\b", re.DOTALL)
_SCRIPT_IN_SVG = re.compile(
    rb"""<(?:[\w.-]+:)?(?:script|iframe|embed|object|handler)\b|[\s"'/]on[a-z]+\s*=|javascript:|<\?(?!xml\s)"""
    rb"""|(?:href|to|from|values)\s*=\s*["'][^"':]{0,200}&(?:#|colon|tab|newline)""",
    re.IGNORECASE,
)


class FileView(NamedTuple):
    file: FileChange  # With only what is shown.
    omitted: OmittedFile | None = None
    elided: frozenset[tuple[str, int]] = frozenset()  # Changed lines, by sign and number, that a note replaces.


def view_of(file: FileChange, change: Change, policy: Policy, is_sensitive: bool) -> FileView:
    if file.form is FileForm.SYMLINK or (file.form is FileForm.TEXT and not file.hunks):
        return FileView(file)
    if file.omission is Omission.UNDIFFED:
        names = {file.path, file.base_path or file.path}
        is_code = any(is_rule_file(x, policy) or not (_is_non_code(x) or is_known_generated(x, policy)) for x in names)
        is_code = is_code and not _is_only_moved(file, change) and not _build_product_kind(file, change)
        return FileView(file, OmittedFile(escape_invisible(file.path), file.unread, is_code))
    if _is_deleted_in_bulk(file, change):
        return _name_only(file, "deleted data, or a deleted bundle")
    if kind := _build_product_kind(file, change):
        return _name_only(file, kind)
    is_generated = file.form is not FileForm.SUBMODULE and all(is_known_generated(name, policy) for name in file.names)
    if is_generated and not _is_worth_reading(file, is_sensitive):
        return _name_only(file, "generated")
    if file.form is not FileForm.TEXT:
        has_lines = _may_be_code(file, change)
        is_odd_text = has_lines and file.form is FileForm.BINARY
        why = "it is not UTF-8, or holds NUL bytes" if is_odd_text else file.unread or file.form
        return FileView(file, OmittedFile(escape_invisible(file.path), escape_invisible(why), has_lines))
    shown = _without_long_lines(file)
    if shown.elided:
        why = f"{count(len(shown.elided), 'line')} too long to show"
        return shown._replace(omitted=OmittedFile(escape_invisible(file.path), why, not is_generated))
    if file.omission is Omission.LFS:  # Its old lines are shown, and its new ones are not available.
        return shown._replace(omitted=OmittedFile(escape_invisible(file.path), file.unread, _may_be_code(file, change)))
    return shown


def _is_deleted_in_bulk(file: FileChange, change: Change) -> bool:
    is_text = file.form in (FileForm.TEXT, FileForm.UNREAD) and file.omission is not Omission.LFS
    if file.status is not FileStatus.DELETED or not is_text:
        return False
    if is_data(file.path) or file.path.lower().endswith(tuple(f".bundle{ending}" for ending in _BUNDLE_SUFFIXES)):
        return file.form is FileForm.UNREAD or len(file.old_text) > _MAX_LONG_LINES_BYTES
    if not file.path.lower().endswith(_BUNDLE_SUFFIXES):
        return False
    if file.form is FileForm.UNREAD:
        return any(len(line) > LONG_LINE for line in change.base.start_of(file.path, SNIFFED_BYTES).split(b"\n"))
    long = sum(len(line) for line in file.old_lines if len(line) > LONG_LINE)
    return long > max(_MAX_LONG_LINES_BYTES, len(file.old_text) * 0.9)


def _is_worth_reading(generated: FileChange, is_sensitive: bool) -> bool:
    """Whether to show a generated file: a small patch to a lock file, a test snapshot or a sensitive file."""
    path = generated.path
    is_informative = is_sensitive or is_lock_file(path) or path.endswith(".snap")
    patch = (line for _, line in (*generated.added(), *generated.removed()))
    return generated.form is FileForm.TEXT and is_informative and sum(map(byte_size, patch)) <= _SMALL_PATCH_BYTES


def _name_only(file: FileChange, why: str) -> FileView:
    bare = replace(file, form=FileForm.UNREAD, old_lines=(), new_lines=(), hunks=(), unread=why)
    return FileView(bare, OmittedFile(escape_invisible(file.path), why, has_lines=False))


def _without_long_lines(file: FileChange) -> FileView:
    """Replace long lines with a note, except for the shortest changed ones that fit in `_MAX_LONG_LINES_BYTES`."""
    changed = [("+", *line) for line in file.added()] + [("-", *line) for line in file.removed()]
    long = sorted((byte_size(line), (sign, number)) for sign, number, line in changed if len(line) > LONG_LINE)
    kept, free = set(), _MAX_LONG_LINES_BYTES
    for length, place in long:
        free -= length
        if free >= 0:
            kept.add(place)

    def shown(sign: str, lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            line
            if len(line) <= LONG_LINE or (sign, number) in kept
            else f"[a line of {len(line):,} characters, which is not shown]"
            for number, line in enumerate(lines, 1)
        )

    elided = frozenset(place for _, place in long) - kept
    shortened = replace(file, old_lines=shown("-", file.old_lines), new_lines=shown("+", file.new_lines))
    return FileView(shortened, elided=elided)


def _build_product_kind(file: FileChange, change: Change) -> str:
    """Return "a picture" or "a source map" if both versions of the file really are one, or else an empty string."""
    suffix = _suffix(file.path)
    if suffix not in (".svg", ".map") or file.form in (FileForm.BINARY, FileForm.SUBMODULE):
        return ""
    versions = [_content(change.base, file.base_path)] if file.base_path else []
    versions += [_content(change.head, file.path)] if file.new_mode else []
    if suffix == ".map":
        return "a source map" if all(map(_is_source_map, versions)) else ""
    return "a picture" if all(_SVG.match(data) and not _SCRIPT_IN_SVG.search(data) for data in versions) else ""


def _is_source_map(data: bytes) -> bool:
    try:
        document = json.loads(data.removeprefix(b")]}'"))  # The format allows that guard before the JSON.
    except (ValueError, RecursionError):
        return False
    return isinstance(document, dict) and bool(document.keys() & {"mappings", "sections"})


def _may_be_code(file: FileChange, change: Change) -> bool:
    """Whether an unshown file may hold code. A NUL byte, UTF-16 or a move to LFS must not get code past the panel."""
    if file.form is FileForm.SUBMODULE:
        return not all(_is_non_code(path) or is_secrets_file(path) for path in file.edits_inside)
    if _suffix(file.path) in roles.MEDIA_SUFFIXES or _is_only_moved(file, change) or file.omission is Omission.SECRETS:
        return False
    exists = file.path in change.head.entries
    if file.omission is Omission.LFS:
        is_known = file.path.lower().endswith((*PROGRAM_SUFFIXES, ".svg", ".map"))
        is_executed = bool(_EXECUTED_PATH.search(file.path)) or (file.new_mode == EXECUTABLE and not is_known)
        return exists and (roles.is_source(file.path) or _suffix(file.path) in _CONFIG_SUFFIXES or is_executed)
    start = (change.head if exists else change.base).start_of(file.path, SNIFFED_BYTES)
    if file.form is FileForm.UNREAD and not is_binary(start):
        return not file.path.lower().endswith(PROGRAM_SUFFIXES)
    is_text = start.startswith((b"#!", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not is_binary(start)
    is_code = role_of_path(file.path) is Role.CODE or bool(_EXECUTED_PATH.search(file.path))
    return exists and bool(start) and (is_text or is_code)


def _is_only_moved(file: FileChange, change: Change) -> bool:
    old, new = change.base.entries.get(file.base_path or ""), change.head.entries.get(file.path)
    return bool(old and new and old.oid == new.oid)


def _is_non_code(path: str) -> bool:
    """Whether the path is named like prose, data, media or a lock file. An unknown name may be code."""
    name = posixpath.basename(path).lower()
    is_prose_or_media = role_of_path(name) in (Role.DATA, Role.DOCS)
    return is_prose_or_media or is_data(name) or is_lock_file(name) or name.endswith(_OPAQUE_SUFFIXES)


def _content(snapshot: Snapshot, path: str) -> bytes:
    """Return no bytes for a file that is missing or unreadable."""
    return (next(snapshot.read_many([path], LARGEST_COMPARED)) or b"") if path in snapshot.entries else b""


def _suffix(path: str) -> str:
    return posixpath.splitext(path.lower())[1]
