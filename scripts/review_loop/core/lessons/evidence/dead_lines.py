"""Pinned lines that are still in their file, and certainly no longer run in production. In doubt they count as live."""

import re
from itertools import takewhile

from review_loop.core.languages.fp1.tokens import SourceFile
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.lessons.evidence.fingerprint import Excerpt

_DEFINITION = re.compile(rb"([ \t]*+)(?:export |async )*+(?:def|function) (\w++)(?=\()")
_MAX_LINES_ABOVE = 500


def why_dead(pinned: Excerpt, now: SourceFile, line: int) -> str:
    """What has become of lines that are now at this one, worded to follow "its lines". Empty if they may still run."""
    language = parsed_language_of(now.path)
    if language is None or now.data == pinned.source.data:
        return ""
    if (
        language.has_inline_tests
        and _is_in_inline_test(now, line)
        and not _is_in_inline_test(pinned.source, pinned.start)
    ):
        return f"are left only in a test in {now.path}"
    name = "" if language.is_compiled else _replaced_function(now, line)
    if name and not _replaced_function(pinned.source, pinned.start):
        return f"in {now.path} never run, since a second {name} replaces their function"
    return ""


def _is_in_inline_test(source: SourceFile, line: int) -> bool:
    from review_loop.core.languages.structure.structure import Structure

    if not any(b"test" in above and above.lstrip().startswith(b"#[") for above in source.lines[:line]):
        return False
    file = Structure(source.path, source.data.decode(errors="replace"))
    return file.is_in_inline_test(file.span(line, line).start)


def _replaced_function(source: SourceFile, line: int) -> str:
    """The name of the function around this line, if a later one takes its name before anything can keep hold of it."""
    above = source.lines[max(line - _MAX_LINES_ABOVE, 0) : line]
    header = next(filter(None, map(_DEFINITION.match, reversed(above))), None)
    if header is None or not _is_repeated_in_its_block(source.lines[line:], header):
        return ""
    previous = above[: above.index(header.string)][-1:]
    if any(each.lstrip().startswith(b"@") for each in previous):  # Most repeats are overloads, and need no parsing.
        return ""
    from review_loop.core.languages.structure.records import Bound
    from review_loop.core.languages.structure.structure import Structure

    file, name = Structure(source.path, source.data.decode(errors="replace")), header[2].decode()
    at = file.span(line, line).start
    functions = [each for each in file.declared if each.binding.bound is Bound.FUNCTION and each.name[-1] == name]
    ours = next((each for each in functions if each.binding.begin <= at < each.binding.stop), None)
    later = (each for each in functions if ours and each.name == ours.name and each.binding.begin > at)
    second = next((each for each in later if not each.function and not file.guards_at(each.binding.begin)), None)
    if ours is None or second is None or any(scope.decorations for scope in file.scopes_at(ours.binding.begin)[-1:]):
        return ""  # A decorator may have registered it somewhere.
    bodies = [each.binding.value for each in file.declared if file.is_a_function(each)]  # They look the name up later.
    between = re.compile(rf"\b{name}\b").finditer(file.source.code, ours.binding.stop, second.binding.begin)
    return name if all(any(found.start() in body for body in bodies) for found in between) else ""


def _is_repeated_in_its_block(below: list[bytes], header: re.Match[bytes]) -> bool:
    """A quick test that spares nearly every file from being parsed."""
    margin, name = header.groups()
    block = takewhile(lambda line: line.startswith(margin) or line.lstrip()[:1] in b"#/", below)
    repeats = (_DEFINITION.match(line) for line in block if name in line)
    return any(repeat and repeat.groups() == (margin, name) for repeat in repeats)
