"""Checking scopes against the repository's files. A pattern that matches none is corrected by a guess, or reported."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from review_loop.core.globs import Glob, Patterns, literal_pattern, parent_folders
from review_loop.core.lessons.lesson import Kind, Lesson, Misreading, Problem, State
from review_loop.core.levels import Level
from review_loop.core.regexes import lazy_regex
from review_loop.core.text import list_first, shorten

_SEPARATOR = lazy_regex(r"(?:\s|<br ?/?>|[+&;\uff1b\u00b7\u2022]|\|(?![^()]*\))|,(?![^{}]*\})|:(?![\\/\d:]))+")
_JOINING_WORDS = ("and", "or", "plus", "also", "/", "-", "\u2013", "\u2014")
_EXCLUDING_WORDS = ("except", "excluding", "not", "without")
_EXCLUDES = lazy_regex(rf"(?i)(?<![\w/.-])(?:{'|'.join(_EXCLUDING_WORDS)})(?![\w/.-])")
_REMARK = lazy_regex(r"\s+(?:\([^()]*\)\.?(?=\s|$)|(?:#|//) .*)")
_LIST_MARKS = lazy_regex(r"\s(?:and|or)\s|<br ?/?>|\.$|[\s,;|&+\[\]`'\"\u2018\u2019\u201c\u201d\u200b]")
_MEANS_ALL_FILES = lazy_regex(
    r"(?i)all(?: files| code)?|every(?:where|thing)|global|(?:the )?(?:whole |entire )?repo(?:sitory)?"
)
_WHOLE_PATH = lazy_regex(r"\S*(?:/|\*|\.\w{1,8})")
_SUFFIX = lazy_regex(r"\*\*/\*\.(?:[a-z+]+|\{[a-z,]+\})")
_BRACKETS = lazy_regex(
    r"^[\[(<`'\"\u2018\u201c]+|(?<=[^./])[\])>`'\"\u2019\u201d]*\.?$|(?<=/)[\])>`'\"\u2019\u201d]+\.?$"
)
_AFTER_PATH = lazy_regex(r"(?<=\w/)(?:\.|\.\.\.|\u2026)$|(?<=\w)(?:[:#]L?\d[\dL\u2013-]*|(?:::?|#)[A-Za-z_][\w.:]*)$")
_REGEX = lazy_regex(r"^\^|\$$|\.[*+]|\\[.dw]|\([^()]*\|[^()]*\)|\][*+]")
_REGEX_TO_GLOB = (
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
_MAX_GUESSED_LENGTH = 500  # A longer pattern is taken as typed.
_MAX_WORDS_IN_PATH = 8
_HOW_TO_EXCLUDE = "with commas between, and `!` before each that is left out"


class PathIndex:
    """The paths of a snapshot, indexed so that many patterns can be tested quickly for whether they match any."""

    def __init__(self, paths: Collection[str]) -> None:
        self.paths = paths
        self.start = "the top of the repository"  # Where the paths start, for messages.
        self._matched: dict[str, bool] = {}

    def under(self, folder: str) -> list[str]:
        """The paths in a folder, which is given with its closing slash."""
        return self._sorted[bisect_left(self._sorted, folder) : bisect_left(self._sorted, f"{folder[:-1]}0")]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.paths)

    def match(self, pattern: str) -> bool:
        if pattern not in self._matched:
            self._matched[pattern] = self._is_a_path(pattern) or any(
                glob.matches(path) for glob in Patterns([pattern]).included() for path in self._paths_with_clue(glob)
            )
        return self._matched[pattern]

    def _is_a_path(self, pattern: str) -> bool:
        path = pattern.lstrip("/")
        return path in self.paths or path.removesuffix("/**").removesuffix("/") in self.folders

    @cached_property
    def folders(self) -> frozenset[str]:
        innermost = {path[: path.rfind("/") + 1] for path in self.paths}
        return frozenset(folder[:-1] for each in innermost for folder in parent_folders(each) if folder)

    def _paths_with_clue(self, glob: Glob) -> Iterator[str]:
        """The paths that contain the glob's clue, which is text that every match must contain."""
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
        return frozenset(self._joined.replace("\0", "/").split("/")) - {""}

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in sorted(self.names):
            found.setdefault(name.casefold(), []).append(name)
        return found


class _ScopeGuess(NamedTuple):
    patterns: list[str]
    cause: str  # What is wrong with the typed pattern, worded to follow "it" in a sentence.


def interpret_scope(lesson: Lesson, files: PathIndex) -> tuple[Lesson, list[Misreading]]:
    """Return the lesson with the scope that its author probably meant, and a warning for each guess."""
    if lesson.status is State.RETIRED:
        return lesson, []
    typed = [part for pattern in lesson.scope.patterns for part in split_pattern(pattern, files, lesson.kind)]
    not_paths = (pattern for pattern in typed if _is_unclear(pattern, lesson, files))
    if lesson.kind is Kind.EXCEPTION and (unclear := next(not_paths, None)):
        text = f"is an exception whose scope is not only paths: {shorten(unclear, 80)}"
        problem = _scope_problem(lesson, text, f"list whole files or folders, {_HOW_TO_EXCLUDE}")
        about = Patterns([*lesson.scope.patterns, *_paths_among(unclear, files)])
        return replace(lesson, problems=(*lesson.problems, problem)), [Misreading(problem, about)]
    patterns, unmatched, found = [], [], list(_ambiguous_exclusions(lesson, files))
    for pattern in typed:
        patterns.append(pattern)
        if files.match(pattern.removeprefix("!")) or _is_spare_suffix(pattern, lesson, files):
            continue
        guess = None if _is_exclusion_or_covers_pin(lesson, pattern) else _guess_scope(pattern, files)
        if guess and lesson.kind is not Kind.EXCEPTION:  # A guess never loosens a check.
            patterns += guess.patterns
            text = f"has the scope {shorten(pattern, 80)}, which {guess.cause}"
            text += f", and is taken for {list_first(guess.patterns)}"
            found.append(Misreading(_scope_problem(lesson, text, "write it so"), Patterns(guess.patterns)))
        else:
            unmatched.append(pattern)
    interpreted = lesson if tuple(patterns) == lesson.scope.patterns else replace(lesson, scope=Patterns(patterns))
    covers_nothing = not lesson.pins and not any(files.match(each) for each in patterns if not each.startswith("!"))
    return interpreted, [*found, *(_unmatched_pattern(interpreted, each, files, covers_nothing) for each in unmatched)]


def _is_spare_suffix(pattern: str, lesson: Lesson, files: PathIndex) -> bool:
    """A trigger's scope lists every suffix of its language, and a project may use only some."""
    return bool(_SUFFIX.fullmatch(pattern) and lesson.field("when") and any(map(files.match, lesson.scope.patterns)))


def _is_exclusion_or_covers_pin(lesson: Lesson, pattern: str) -> bool:
    return pattern.startswith("!") or any(Patterns([pattern]).matches(pin.path) for pin in lesson.pins)


def _is_unclear(pattern: str, lesson: Lesson, files: PathIndex) -> bool:
    """Whether the pattern holds words besides a path, which might be meant to narrow the scope."""
    if files.match(pattern.removeprefix("!")) or any(Patterns([pattern]).matches(pin.path) for pin in lesson.pins):
        return False
    return len(pattern.split()) > 1 or _split_list(pattern, files) != [pattern]


def _ambiguous_exclusions(lesson: Lesson, files: PathIndex) -> Iterator[Misreading]:
    """Report a pattern that follows an exclusion: in `a/ except a/b, a/c`, is `a/c` excluded too?"""
    for pattern, following in pairwise(lesson.scope.patterns):
        if _EXCLUDES.search(_REMARK.sub("", pattern)) and not following.startswith("!") and not files.match(pattern):
            text = f"has {shorten(following, 80)} in its scope, though it follows {shorten(pattern, 80)}"
            yield Misreading(_scope_problem(lesson, text, f"list the paths {_HOW_TO_EXCLUDE}"), Patterns([following]))


def _scope_problem(lesson: Lesson, text: str, fix: str) -> Problem:
    return Problem(lesson.line_of("scope"), f"{lesson.id} {text}", fix, lesson.file)


def _unmatched_pattern(lesson: Lesson, pattern: str, files: PathIndex, covers_nothing: bool) -> Misreading:
    text = f"has a scope that matches no file: {shorten(pattern, 80)}"
    if _is_exclusion_or_covers_pin(lesson, pattern):
        return Misreading(_scope_problem(lesson, text, "correct it; `lessons check --write` follows code that moved"))
    guess = _guess_scope(pattern, files)
    similar = guess.patterns if guess else _similar_patterns(pattern, files)
    fix = f"did you mean {list_first(similar)}?" if similar else f"give paths from {files.start}, with commas between"
    problem, is_risk = _scope_problem(lesson, text, fix), lesson.kind in (Kind.INCIDENT, Kind.OWNER)
    level = min(lesson.kind.level_in_doubt, Level.MEDIUM)
    if is_risk and covers_nothing and not similar and not _WHOLE_PATH.fullmatch(pattern) and "/" not in pattern:
        return Misreading(problem, Patterns(["**"]), level)  # Plain words could be about any file.
    # A pattern such as `*.sql` may be meant for files that do not exist yet.
    is_serious = covers_nothing or (is_risk and not pattern.startswith("*"))
    pinned = [literal_pattern(pin.path) for pin in lesson.pins if not lesson.scope.matches(pin.path)]
    return Misreading(problem, Patterns([*similar, *pinned]), level, is_serious and lesson.kind is not Kind.EXCEPTION)


def split_pattern(typed: str, files: PathIndex, kind: Kind) -> list[str]:
    """Split a pattern that plainly lists several. One that matches a file as typed, spaces and all, stays whole."""
    parts = _split_list(typed, files)
    if kind is not Kind.EXCEPTION:
        return parts
    drops_nothing = _LIST_MARKS.sub("", typed) == _LIST_MARKS.sub("", " ".join(parts))
    # `ledger/ tests` and `ledger/ *.py` may each mean a part of that folder, and `!a.py b.py` may leave out both.
    are_paths = all(_WHOLE_PATH.fullmatch(each) and not each.startswith("*") for each in parts)
    is_sign_clear = not any(left.startswith("!") and not right.startswith("!") for left, right in pairwise(parts))
    if drops_nothing and (len(parts) == 1 or (are_paths and is_sign_clear)):
        return parts
    return [typed]


def _split_list(typed: str, files: PathIndex) -> list[str]:
    sign, pattern = ("!", typed[1:]) if typed.startswith("!") else ("", typed)
    if not sign:
        pattern = re.sub(r"/\*\*(?=\.\w+$)", "/**/*", pattern)  # `a/**.py` would not match in subfolders.
    if files.match(pattern) or len(pattern) > _MAX_GUESSED_LENGTH:
        return [sign + pattern]
    if files.match(bare := _strip_decoration(pattern)):
        return [sign + bare]
    text = _REMARK.sub(lambda remark: remark[0] if _mentions_paths(remark[0], files) else "", pattern)
    gaps = list(_SEPARATOR.finditer(text))
    starts, ends = [0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(text)]
    parts, at = [], 0
    while at < len(starts):
        runs = (
            (last, _strip_decoration(text[starts[at] : ends[last]]))
            for last in range(min(at + _MAX_WORDS_IN_PATH, len(ends) - 1), at, -1)
        )
        word = text[starts[at] : ends[at]]
        at, part = next(((last, run) for last, run in runs if files.match(run)), (at, word))
        at += 1
        if part.lower() in _EXCLUDING_WORDS:
            sign = "!"
        elif part and part.lower() not in _JOINING_WORDS:
            parts.append(sign + (part if files.match(part) else _strip_decoration(part)))
            sign = sign if "!" not in typed[:1] else ""
    unsigned = [part.removeprefix("!") for part in parts]
    is_list = all(_WHOLE_PATH.fullmatch(part) or files.match(part) for part in unsigned)
    only_lost_decoration = len(parts) == 1 and not files.match(unsigned[0])
    return parts if parts and is_list and not only_lost_decoration else [typed]


def _mentions_paths(remark: str, files: PathIndex) -> bool:
    words = [_strip_decoration(word) for word in _SEPARATOR.split(remark) if re.search(r"[\w*]", word)]
    return bool(_EXCLUDES.search(remark)) or any("/" in word or files.match(word) for word in words)


def _paths_among(text: str, files: PathIndex) -> list[str]:
    """The words that name real paths. In a remark, a bare word such as `tests` is not taken for a folder."""
    outside = _SEPARATOR.split(_REMARK.sub("", text))
    bare = {typed: _strip_decoration(typed) for typed in _SEPARATOR.split(text)}
    words = (word for typed, word in bare.items() if typed in outside or _WHOLE_PATH.fullmatch(word))
    return [word for word in dict.fromkeys(words) if re.search(r"\w", word) and files.match(word)]


def _strip_decoration(pattern: str) -> str:
    """Remove a link, brackets, quotes, line numbers and a sentence's full stop."""
    link = re.fullmatch(r"\[[^\]]*\]\((.*)\)", pattern)
    text = re.sub(r"^<?https?://\S+?/(?:blob|tree|blame)/[^/]+", "", unquote(link[1]) if link else pattern)
    return _AFTER_PATH.sub(_suffix_if_file_name, _BRACKETS.sub("", text)).replace("\u200b", "") or pattern


def _suffix_if_file_name(found: re.Match[str]) -> str:
    """Keep the suffix of `a.py:b.py`, which is two files, but drop that of `a.py:total`."""
    return found[0] if re.fullmatch(r":\w+\.\w+(?::.*)?", found[0]) else ""


def _guess_scope(pattern: str, files: PathIndex) -> _ScopeGuess | None:
    for guess in _scope_guesses(pattern, files) if len(pattern) <= _MAX_GUESSED_LENGTH else ():
        if matching := list(filter(files.match, guess.patterns)):
            return _ScopeGuess(matching, guess.cause)
    return None


def _scope_guesses(pattern: str, files: PathIndex) -> Iterator[_ScopeGuess]:
    if _MEANS_ALL_FILES.fullmatch(pattern):
        yield _ScopeGuess(["**"], "is not a path")
    if _REMARK.search(pattern):
        yield _ScopeGuess(_paths_among(pattern, files), "has words among its paths")
    if _REGEX.search(pattern):
        glob = pattern
        for old, new in _REGEX_TO_GLOB:
            glob = re.sub(old, new, glob)
        yield _ScopeGuess([glob], "is a regular expression")
        yield _ScopeGuess([f"{glob}*"], "is a regular expression")
        yield _ScopeGuess([f"**/{glob}"], "is a regular expression")
    parts = pattern.replace("\\", "/").split("/")
    cased = ["/".join(_match_case(part, files) for part in parts)]
    yield _ScopeGuess(cased, "differs from the files in its case")
    if re.match(r"(?i)[/\\~$]|\.\./|[a-z]:[/\\]|file://", pattern):
        for start in range(2 if pattern.startswith("/") else 1, len(parts)):
            tail = "/".join(_match_case(part, files) for part in parts[start:])
            if re.match(r"\.?\w", tail) and (pattern[0] != "/" or start > 2 or "/" in tail.rstrip("/")):
                yield _ScopeGuess([f"/{tail}"], f"does not start at {files.start}")
    if re.fullmatch(r"\.\w+", pattern):
        yield _ScopeGuess([f"*{pattern}"], "is an extension")
    if re.fullmatch(r"\w+(?:\.\w+)+", pattern):
        yield _ScopeGuess([f"**/{pattern.replace('.', '/')}{end}" for end in (".*", "/")], "is a module's name")


def _match_case(part: str, files: PathIndex) -> str:
    if "*" in part:
        return part.lower()
    names = files.spellings.get(part.casefold(), [part])
    if part in names:
        return part
    return names[0] if len(names) == 1 else "{" + ",".join(names) + "}"


def _similar_patterns(pattern: str, files: PathIndex) -> list[str]:
    """For "did you mean": the same path in another folder, another spelling, or the folders in a sentence."""
    if len(pattern) > _MAX_GUESSED_LENGTH:
        return []
    if " " in pattern:
        words = (_match_case(_strip_decoration(word), files) for word in pattern.split())
        if named := [word for word in words if re.search(r"\w", word) and files.match(word)]:
            return named
    parts = pattern.strip("/").split("/")
    respelt = "/".join(_nearest_name(part, files) for part in parts)
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    guesses = [respelt, f"{pattern}.*", *(f"**/{tail}" for tail in tails if re.match(r"\.?\w", tail))]
    return next(([guess] for guess in guesses if files.match(guess)), [])


def _nearest_name(part: str, files: PathIndex) -> str:
    if part in files.names or "*" in part:
        return part
    near = [name for name in files.names if abs(len(name) - len(part)) <= 2 and name[0].lower() == part[:1].lower()]
    return next(iter(difflib.get_close_matches(part, near, 1, 0.8)), part)
