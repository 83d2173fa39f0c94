"""Scopes checked against the files. A pattern that matches none is read as its author meant it, or is reported."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from review_loop.core.globs import Glob, Patterns, literal_pattern, parent_folders
from review_loop.core.lessons.lesson import LEVEL_IN_DOUBT, Kind, Lesson, Misreading, Problem, State
from review_loop.core.levels import Level
from review_loop.core.regexes import lazy_regex
from review_loop.core.text import list_first, shorten

_SEPARATOR = lazy_regex(r"(?:\s|<br ?/?>|[+&;\uff1b\u00b7\u2022]|\|(?![^()]*\))|,(?![^{}]*\})|:(?![\\/\d:]))+")
_JOINING = ("and", "or", "plus", "also", "/", "-", "\u2013", "\u2014")
_EXCLUDING = ("except", "excluding", "not", "without")
_EXCLUDES = lazy_regex(rf"(?i)(?<![\w/.-])(?:{'|'.join(_EXCLUDING)})(?![\w/.-])")
_REMARK = lazy_regex(r"\s+(?:\([^()]*\)\.?(?=\s|$)|(?:#|//) .*)")
_LIST_MARKS = lazy_regex(r"\s(?:and|or)\s|<br ?/?>|\.$|[\s,;|&+\[\]`'\"\u2018\u2019\u201c\u201d\u200b]")
_EVERYTHING = lazy_regex(
    r"(?i)all(?: files| code)?|every(?:where|thing)|global|(?:the )?(?:whole |entire )?repo(?:sitory)?"
)
_WHOLE_PATH = lazy_regex(r"\S*(?:/|\*|\.\w{1,8})")
_REGEX = lazy_regex(r"^\^|\$$|\.[*+]|\\[.dw]|\([^()]*\|[^()]*\)|\][*+]")
_AS_GLOB = (
    (r"\[[^\]]+\][*+]|\\[dw][*+]?", "*"),
    (r"\.[*+]", "\0"),
    (r"@?\((?:\?:)?([^()]*)\)", lambda found: "{" + found[1].replace("|", ",") + "}" if "|" in found[1] else found[1]),
    (r"(\w)\?", r"{\1,}"),
    (r"\\(.)", r"\1"),
    (r"(?<![^/^])\x00", "**/*"),
    (r"\x00", "*"),
    (r"^\^", "/"),
    (r"\$$", ""),
)
_LONGEST = 500  # Characters of a pattern for which another reading is sought.
_MOST_WORDS = 8  # In one path.
_HOW_TO_EXCLUDE = "with commas between, and `!` before each that is left out"


class PathIndex:
    """The paths of a snapshot, for asking of many patterns whether they match any."""

    def __init__(self, paths: Collection[str]) -> None:
        self.paths = paths
        self._matched: dict[str, bool] = {}

    def match(self, pattern: str) -> bool:
        if pattern not in self._matched:
            self._matched[pattern] = self._is_a_path(pattern) or any(
                glob.matches(path) for glob in Patterns([pattern]).included() for path in self._holding(glob)
            )
        return self._matched[pattern]

    def _is_a_path(self, pattern: str) -> bool:
        """Most scopes are one file or one folder, and need no search."""
        path = pattern.lstrip("/")
        return path in self.paths or path.removesuffix("/**").removesuffix("/") in self._folders

    @cached_property
    def _folders(self) -> frozenset[str]:
        innermost = {path[: path.rfind("/") + 1] for path in self.paths}
        return frozenset(folder[:-1] for each in innermost for folder in parent_folders(each) if folder)

    def _holding(self, glob: Glob) -> Iterator[str]:
        """The paths that hold its clue."""
        clue = glob.clue
        if any(re.fullmatch(r"[\w. -]+", name) and name not in self.names for name in glob.segments):
            return
        at = self._joined.find(clue)
        while 0 <= at < len(self._joined):
            end = self._joined.index("\0", at)
            yield self._joined[self._joined.rfind("\0", 0, at) + 1 : end]
            at = self._joined.find(clue, end + 1)

    @cached_property
    def _joined(self) -> str:
        return "\0".join(self.paths) + "\0"

    @cached_property
    def names(self) -> frozenset[str]:
        """Of every file and folder."""
        return frozenset(self._joined.replace("\0", "/").split("/")) - {""}

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in sorted(self.names):
            found.setdefault(name.casefold(), []).append(name)
        return found


class _ScopeGuess(NamedTuple):
    patterns: list[str]
    cause: str  # To follow "it" in a sentence.


def interpret_scope(lesson: Lesson, files: PathIndex) -> tuple[Lesson, list[Misreading]]:
    if lesson.status is State.RETIRED:
        return lesson, []
    typed = [piece for pattern in lesson.scope.patterns for piece in split_pattern(pattern, files, lesson.kind)]
    if lesson.kind is Kind.EXCEPTION and (unclear := next((x for x in typed if _is_unclear(x, lesson, files)), None)):
        text = f"is an exception whose scope is not only paths: {shorten(unclear, 80)}"
        problem = _at_scope(lesson, text, f"list whole files or folders, {_HOW_TO_EXCLUDE}")
        about = Patterns([*lesson.scope.patterns, *_paths_among(unclear, files)])
        return replace(lesson, problems=(*lesson.problems, problem)), [Misreading(problem, about)]
    patterns, dead, found = [], [], list(_open_exclusions(lesson, files))
    for pattern in typed:
        patterns.append(pattern)
        if files.match(pattern.removeprefix("!")):
            continue
        is_followed = any(Patterns([pattern]).matches(pin.path) for pin in lesson.pins)  # Its evidence finds the code.
        reading = None if is_followed or pattern.startswith("!") else _other_reading(pattern, files)
        if reading and lesson.kind is not Kind.EXCEPTION:  # A guess never loosens a check.
            patterns += reading.patterns
            text = f"has the scope {shorten(pattern, 80)}, which {reading.cause}"
            text += f", and is taken for {list_first(reading.patterns)}"
            found.append(Misreading(_at_scope(lesson, text, "write it so"), Patterns(reading.patterns)))
        else:
            dead.append((pattern, is_followed, reading))
    fitted = lesson if tuple(patterns) == lesson.scope.patterns else replace(lesson, scope=Patterns(patterns))
    is_lost = bool(dead) and not lesson.pins and not any(files.match(x) for x in patterns if not x.startswith("!"))
    return fitted, [*found, *(_unmatched(fitted, *each, files, is_lost) for each in dead)]


def _is_unclear(pattern: str, lesson: Lesson, files: PathIndex) -> bool:
    """It holds more than a path, and the rest may narrow what the other patterns cover."""
    if files.match(pattern.removeprefix("!")) or any(Patterns([pattern]).matches(pin.path) for pin in lesson.pins):
        return False
    return len(pattern.split()) > 1 or _pieces(pattern, files) != [pattern]


def _open_exclusions(lesson: Lesson, files: PathIndex) -> Iterator[Misreading]:
    """In `a/ except a/b, a/c`, nothing says where the exclusion ends."""
    for pattern, following in pairwise(lesson.scope.patterns):
        if _EXCLUDES.search(_REMARK.sub("", pattern)) and not following.startswith("!") and not files.match(pattern):
            text = f"has {shorten(following, 80)} in its scope, though it follows {shorten(pattern, 80)}"
            yield Misreading(_at_scope(lesson, text, f"list the paths {_HOW_TO_EXCLUDE}"), Patterns([following]))


def _at_scope(lesson: Lesson, text: str, fix: str) -> Problem:
    return Problem(lesson.line_of("scope"), f"{lesson.id} {text}", fix)


def _unmatched(
    lesson: Lesson, pattern: str, is_followed: bool, reading: _ScopeGuess | None, files: PathIndex, is_lost: bool
) -> Misreading:
    text = f"has a scope that matches no file: {shorten(pattern, 80)}"
    if is_followed or pattern.startswith("!"):
        return Misreading(_at_scope(lesson, text, "correct it; `lessons check --write` follows code that moved"))
    alike = reading.patterns if reading else _alike(pattern, files)
    fix = (
        f"did you mean {list_first(alike)}?"
        if alike
        else "give paths from the top of the repository, with commas between"
    )
    problem, is_risk = _at_scope(lesson, text, fix), lesson.kind in (Kind.INCIDENT, Kind.OWNER)
    level = min(LEVEL_IN_DOUBT[lesson.kind], Level.MEDIUM)
    if is_risk and is_lost and not alike and not _WHOLE_PATH.fullmatch(pattern) and "/" not in pattern:
        return Misreading(problem, Patterns(["**"]), level)  # Words, which could be about any file.
    # A pattern such as `*.sql` may only be waiting for its files.
    may_be_anywhere = (is_lost or (is_risk and not pattern.startswith("*"))) and lesson.kind is not Kind.EXCEPTION
    pinned = [literal_pattern(pin.path) for pin in lesson.pins if not lesson.scope.matches(pin.path)]
    return Misreading(problem, Patterns([*alike, *pinned]), level, may_be_anywhere)


def split_pattern(typed: str, files: PathIndex, kind: Kind) -> list[str]:
    """The patterns that this one plainly lists. One that matches a file as it stands, spaces and all, stays whole."""
    pieces = _pieces(typed, files)
    if kind is not Kind.EXCEPTION:
        return pieces
    drops_nothing = _LIST_MARKS.sub("", typed) == _LIST_MARKS.sub("", " ".join(pieces))
    # `ledger/ tests` and `ledger/ *.py` may each mean a part of that folder, and `!a.py b.py` may leave out both.
    are_paths = all(_WHOLE_PATH.fullmatch(each) and not each.startswith("*") for each in pieces)
    is_sign_clear = not any(a.startswith("!") and not b.startswith("!") for a, b in pairwise(pieces))
    if drops_nothing and (len(pieces) == 1 or (are_paths and is_sign_clear)):
        return pieces
    return [typed]


def _pieces(typed: str, files: PathIndex) -> list[str]:
    sign, pattern = ("!", typed[1:]) if typed.startswith("!") else ("", typed)
    if not sign:
        pattern = re.sub(r"/\*\*(?=\.\w+$)", "/**/*", pattern)  # As typed, it would stop at that folder's own files.
    if files.match(pattern) or len(pattern) > _LONGEST:
        return [sign + pattern]
    if files.match(bare := _undressed(pattern)):
        return [sign + bare]
    text = _REMARK.sub(lambda remark: remark[0] if _bears_on_paths(remark[0], files) else "", pattern)
    gaps = list(_SEPARATOR.finditer(text))
    starts, ends = [0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(text)]
    pieces, at = [], 0
    while at < len(starts):
        runs = (
            (last, _undressed(text[starts[at] : ends[last]]))
            for last in range(min(at + _MOST_WORDS, len(ends) - 1), at, -1)
        )
        word = text[starts[at] : ends[at]]
        at, piece = next(((last, run) for last, run in runs if files.match(run)), (at, word))
        at += 1
        if piece.lower() in _EXCLUDING:
            sign = "!"
        elif piece and piece.lower() not in _JOINING:
            pieces.append(sign + (piece if files.match(piece) else _undressed(piece)))
            sign = sign if "!" not in typed[:1] else ""
    bare_pieces = [piece.removeprefix("!") for piece in pieces]
    is_list = all(_WHOLE_PATH.fullmatch(piece) or files.match(piece) for piece in bare_pieces)
    is_dressed = len(pieces) == 1 and not files.match(bare_pieces[0])
    return pieces if pieces and is_list and not is_dressed else [typed]


def _bears_on_paths(remark: str, files: PathIndex) -> bool:
    words = [_undressed(word) for word in _SEPARATOR.split(remark) if re.search(r"[\w*]", word)]
    return bool(_EXCLUDES.search(remark)) or any("/" in word or files.match(word) for word in words)


def _paths_among(text: str, files: PathIndex) -> list[str]:
    """In a remark, a bare word such as `tests` is not taken for the folder of that name."""
    outside = _SEPARATOR.split(_REMARK.sub("", text))
    words = (_undressed(x) for x in _SEPARATOR.split(text) if x in outside or _WHOLE_PATH.fullmatch(_undressed(x)))
    return [word for word in dict.fromkeys(words) if re.search(r"\w", word) and files.match(word)]


def _undressed(pattern: str) -> str:
    """Without a link, a list's brackets, quotes, line numbers or a sentence's full stop."""
    link = re.fullmatch(r"\[[^\]]*\]\((.*)\)", pattern)
    text = unquote(link[1]) if link else pattern
    text = re.sub(r"^<?https?://\S+?/(?:blob|tree|blame)/[^/]+", "", text)
    text = re.sub(
        r"^[\[(<`'\"\u2018\u201c]+|(?<=[^./])[\])>`'\"\u2019\u201d]*\.?$|(?<=/)[\])>`'\"\u2019\u201d]+\.?$", "", text
    )
    text = re.sub(
        r"(?<=\w/)(?:\.|\.\.\.|\u2026)$|(?<=\w)(?:[:#]L?\d[\dL\u2013-]*|(?:::?|#)[A-Za-z_][\w.:]*)$", _kept, text
    )
    return text.replace("\u200b", "") or pattern


def _kept(found: re.Match[str]) -> str:
    """`a.py:b.py` is two files, and `a.py:total` is one."""
    return found[0] if re.fullmatch(r":\w+\.\w+(?::.*)?", found[0]) else ""


def _other_reading(pattern: str, files: PathIndex) -> _ScopeGuess | None:
    if len(pattern) > _LONGEST:
        return None
    readings = (_ScopeGuess(list(filter(files.match, each.patterns)), each.cause) for each in _readings(pattern, files))
    return next((reading for reading in readings if reading.patterns), None)


def _readings(pattern: str, files: PathIndex) -> Iterator[_ScopeGuess]:
    if _EVERYTHING.fullmatch(pattern):
        yield _ScopeGuess(["**"], "is not a path")
    if _REMARK.search(pattern):
        yield _ScopeGuess(_paths_among(pattern, files), "has words among its paths")
    if _REGEX.search(pattern):
        glob = pattern
        for old, new in _AS_GLOB:
            glob = re.sub(old, new, glob)
        yield _ScopeGuess([glob], "is a regular expression")
        yield _ScopeGuess([f"{glob}*"], "is a regular expression")
        yield _ScopeGuess([f"**/{glob}"], "is a regular expression")
    parts = pattern.replace("\\", "/").split("/")
    cased = ["/".join(_in_its_case(part, files) for part in parts)]
    yield _ScopeGuess(cased, "differs from the files in its case")
    if re.match(r"(?i)[/\\~$]|\.\./|[a-z]:[/\\]|file://", pattern):
        for start in range(2 if pattern.startswith("/") else 1, len(parts)):
            tail = "/".join(_in_its_case(part, files) for part in parts[start:])
            if re.match(r"\.?\w", tail) and (pattern[0] != "/" or start > 2 or "/" in tail.rstrip("/")):
                yield _ScopeGuess([f"/{tail}"], "does not start at the top of the repository")
    if re.fullmatch(r"\.\w+", pattern):
        yield _ScopeGuess([f"*{pattern}"], "is an extension")
    if re.fullmatch(r"\w+(?:\.\w+)+", pattern):
        yield _ScopeGuess([f"**/{pattern.replace('.', '/')}{end}" for end in (".*", "/")], "is a module's name")


def _in_its_case(part: str, files: PathIndex) -> str:
    if "*" in part:
        return part.lower()
    names = files.spellings.get(part.casefold(), [part])
    return part if part in names else names[0] if len(names) == 1 else "{" + ",".join(names) + "}"


def _alike(pattern: str, files: PathIndex) -> list[str]:
    """What it may have meant: the same path in another folder, a name spelt otherwise, or the folders in a sentence."""
    if len(pattern) > _LONGEST:
        return []
    if " " in pattern:
        words = (_in_its_case(_undressed(word), files) for word in pattern.split())
        if named := [word for word in words if re.search(r"\w", word) and files.match(word)]:
            return named
    parts = pattern.strip("/").split("/")
    respelt = "/".join(_nearest(part, files) for part in parts)
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    guesses = [respelt, f"{pattern}.*", *(f"**/{tail}" for tail in tails if re.match(r"\.?\w", tail))]
    return next(([guess] for guess in guesses if files.match(guess)), [])


def _nearest(part: str, files: PathIndex) -> str:
    if part in files.names or "*" in part:
        return part
    near = [name for name in files.names if abs(len(name) - len(part)) <= 2 and name[0].lower() == part[:1].lower()]
    return next(iter(difflib.get_close_matches(part, near, 1, 0.8)), part)
