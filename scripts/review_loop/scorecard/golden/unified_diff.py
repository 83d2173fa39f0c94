"""A change as a unified diff, for a case whose commits a clone may lack."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from review_loop.core.change.change import Change, FileChange, FileForm, FileStatus
from review_loop.core.change.diff import DiffRow, diff_rows

_CONTEXT = 3


def unified_diff(change: Change) -> str:
    """Of its text files, with the line ends that a `Change` has."""
    files = (file for file in change.files if file.form is FileForm.TEXT)
    return "".join(f"{line}\n" for file in files for line in _lines(file))


def _lines(file: FileChange) -> Iterator[str]:
    was, is_gone = file.base_path, file.status is FileStatus.DELETED
    old, new = _quoted(f"a/{was or file.path}"), _quoted(f"b/{file.path}")
    yield f"diff --git {old} {new}"
    if was is None or is_gone:
        yield f"deleted file mode {file.old_mode}" if is_gone else f"new file mode {file.new_mode}"
    elif file.old_mode != file.new_mode:
        yield from (f"old mode {file.old_mode}", f"new mode {file.new_mode}")
    if was and was != file.path:
        yield from (f"rename from {_quoted(was)}", f"rename to {_quoted(file.path)}")
    if file.hunks:
        yield from (f"--- {old if was else '/dev/null'}", f"+++ {'/dev/null' if is_gone else new}")
    for is_shown, group in groupby(diff_rows(file, _CONTEXT), lambda row: bool(row.sign)):
        rows: Sequence[DiffRow] = list(group)
        if is_shown:
            yield f"@@ -{_span([x.old for x in rows if x.old])} +{_span([x.new for x in rows if x.new])} @@"
            yield from (row.sign + row.text for row in rows)


def _span(lines: Sequence[int]) -> str:
    return f"{lines[0] if lines else 0},{len(lines)}"


def _quoted(path: str) -> str:
    if path.isprintable() and not re.search(r'["\\]', path):
        return path
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda x: b"\\%03o" % x[0][0], os.fsencode(path)).decode() + '"'
