"""Report files that cannot be read or parsed, and new symlinks, submodules and run bits, for more review (R13)."""

import posixpath
import re
from collections.abc import Iterator

from review_loop.core.change.change import FileForm, FileStatus, Omission
from review_loop.core.change.limits import LARGEST_PATCH
from review_loop.core.git.snapshot import EXECUTABLE, REGULAR, SYMLINK
from review_loop.core.languages.roles import MEDIA_SUFFIXES, PROGRAM_SUFFIXES, Role, is_lock_file, is_source
from review_loop.core.languages.table import is_unparsed_source
from review_loop.core.levels import Level
from review_loop.core.text import list_first
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.signal import Place, Signal, not_inspected, quote_code


def not_inspected_signals(edit: FileEdit) -> Iterator[Signal]:
    file = edit.file
    place = Place(file.path, 1, 1)
    if file.old_mode == REGULAR and file.new_mode == EXECUTABLE:
        yield Signal("run-bit", Level.MEDIUM, "Makes an existing file executable.", place)
    if file.edits_inside:
        paths = list_first(map(quote_code, file.edits_inside))
        text = f"Uncommitted edits inside this submodule were not inspected: {paths}."
        yield Signal("submodule", Level.MEDIUM, text, place)
    elif file.form is FileForm.SUBMODULE:
        verb = {FileStatus.ADDED: "Adds", FileStatus.DELETED: "Removes"}.get(file.status, "Moves")
        yield Signal("submodule", Level.MEDIUM, f"{verb} a submodule pointer; its code was not inspected.", place)
    elif file.omission is Omission.LFS:
        if file.status is not FileStatus.DELETED or is_source(file.path):
            yield _unread_signal(edit, place)
    elif file.form is FileForm.UNREAD:
        yield _unread_signal(edit, place)
    elif file.form is FileForm.BINARY and file.status is not FileStatus.DELETED:
        level = Level.LOW if _is_harmless(edit) or _is_media(edit) else Level.MEDIUM
        what, level = ("a compiled program", Level.HIGH) if _is_program(edit) else ("binary", level)
        yield not_inspected(f"it is {what}", place, level)
    elif file.new_mode == SYMLINK:
        yield _symlink_signal(file.path, "\n".join(file.new_lines), place)
    elif file.new_lines and file.hunks:
        yield from _unparsed_signals(edit)


def _is_harmless(edit: FileEdit) -> bool:
    path = edit.file.path.lower()
    if edit.file.new_mode == EXECUTABLE and edit.file.old_mode != EXECUTABLE:
        return False
    is_prose = edit.role is Role.DOCS and edit.new.language is None and not path.endswith(PROGRAM_SUFFIXES)
    return is_prose or is_lock_file(path) or _is_media(edit)


def _unread_signal(edit: FileEdit, place: Place) -> Signal:
    file = edit.file
    # An executable bit alone does not mean a compiled program: oversized or filtered scripts have it too.
    is_program = file.path.lower().endswith(PROGRAM_SUFFIXES) or (file.omission is Omission.LFS and _is_program(edit))
    if is_program and file.status is not FileStatus.DELETED:
        return not_inspected(f"it is a compiled program, and {file.unread}", place, Level.HIGH)
    is_picture = _is_media(edit) or file.path.lower().endswith(".svg")
    if file.omission is Omission.SECRETS or _is_harmless(edit) or (file.omission is Omission.LFS and is_picture):
        return not_inspected(f"it is {file.unread}", place, Level.LOW)
    # Padding a change until a file is past the limit must not lower its level.
    is_crowded_out = file.omission is Omission.PAST_THE_LIMIT and not edit.is_generated
    return not_inspected(f"it is {file.unread}", place, Level.HIGH if is_crowded_out else Level.MEDIUM)


def _is_program(edit: FileEdit) -> bool:
    is_executable = edit.file.new_mode == EXECUTABLE and not _is_media(edit)
    return is_executable or edit.file.path.lower().endswith(PROGRAM_SUFFIXES)


def _is_media(edit: FileEdit) -> bool:
    return posixpath.splitext(edit.file.path.lower())[1] in MEDIA_SUFFIXES


def _symlink_signal(path: str, target: str, place: Place) -> Signal:
    target = target.replace("\\", "/")
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    if re.match(r"/|~|[A-Za-z]:", target) or resolved.split("/")[0] in ("..", ".git"):
        text = f"Links to {quote_code(target)}, outside the repository's files; that was not inspected."
        return Signal("symlink", Level.HIGH, text, place)
    return Signal("symlink", Level.MEDIUM, f"Links to {quote_code(target)}, which was not inspected.", place)


def _unparsed_signals(edit: FileEdit) -> Iterator[Signal]:
    first = edit.new.spans[0].start
    place = edit.new.place(first, first)
    level = Level.LOW if edit.role is Role.DOCS else Level.MEDIUM
    suffix = posixpath.splitext(edit.file.path)[1]
    if edit.unparsed:
        yield not_inspected(f"the source is {edit.unparsed}", place, level)
    elif any(len(text) > LARGEST_PATCH.size for _, text in edit.file.added()):
        reason = f"it has a line of over {LARGEST_PATCH.size / 1e6:g} MB"
        yield not_inspected(reason, place, Level.LOW if _is_harmless(edit) else Level.MEDIUM)
    elif line := _new_syntax_error_line(edit):
        text = "Part of this file does not parse, and was not inspected."
        yield Signal("not-inspected", level, text, edit.new.place(line, line))
    elif edit.role is Role.CODE and is_unparsed_source(edit.file.path):
        yield Signal("not-inspected", Level.LOW, f"The syntax of {suffix} files is not inspected.", place)


def _new_syntax_error_line(edit: FileEdit) -> int | None:
    """Ignore old errors away from the change: they are syntax that our parser lacks, and hide nothing."""
    syntax_errors = _syntax_errors(edit.new)
    if touched := [start for start, end in syntax_errors if edit.new.touches(start, end)]:
        return touched[0]
    return syntax_errors[0][0] if len(syntax_errors) > len(_syntax_errors(edit.old)) else None


def _syntax_errors(side: EditSide) -> list[tuple[int, int]]:
    if side.script and side.script.unclosed:
        return [(side.script.unclosed, len(side.lines))]
    return [(node.start, node.end) for node in side.tree.syntax_errors] if side.tree else []
