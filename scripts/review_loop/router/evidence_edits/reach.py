"""Which evidence a change may walk around, told without parsing. It starts from the names that the change touches."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from posixpath import basename, dirname
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.code_text import CodeText, code_text, edits_logic
from review_loop.core.languages.fp1.lexicon import language_group
from review_loop.core.languages.functions import declared_function, declared_type
from review_loop.core.languages.roles import module_name
from review_loop.core.languages.structure.names import words_in
from review_loop.core.languages.table import is_unparsed_source, parsed_language_of
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.core.lessons.evidence.sources import LARGEST_SOURCE
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceTracker
from review_loop.core.lessons.lesson import Pin
from review_loop.core.regexes import lazy_regex
from review_loop.router.evidence_edits.changed_names import RedefinedNames, dropped_names, headed_lines

_ASSIGNED = lazy_regex(r"(?:[\w<>\[\]]+ )*?(?:self\.|this\.|@)?\$?(\w+)(?:: [^=]+)? *:?= ")
_MODIFIER = lazy_regex(r"(?:public|private|protected|internal|static|const) ")
_MAX_COLUMNS = 300
_MAX_SEARCHED_WORDS = 60  # With more, splitting a file into words is quicker than a search for each.


class _Mentions(NamedTuple):
    """How one file mentions the names that a change touches."""

    defined: set[str]  # Those that it defines.
    spellings: set[str]  # The redefined ones that it may read, and its own names for those.


class Reach:
    def __init__(self, change: Change, pins: Sequence[Pin], tracker: EvidenceTracker) -> None:
        self._base, self._pins, self._tracker = change.base, pins, tracker
        self._files = {file.path: file for file in change.files}
        self._groups = {path: language_group(path) for path in {pin.path for pin in pins} if _has_structure(path)}
        pinned_groups = set(self._groups.values())
        code = [file for file in change.files if language_group(file.base_path or file.path) in pinned_groups]
        self._names: dict[str, RedefinedNames | None] = {}
        in_production = (file for file in code if any(map(is_in_production, file.names)))
        self._production = [(file, names) for file in in_production if (names := self._names_in(file))]
        self.redefined: dict[str, list[FileChange]] = {}  # For each name that reaches other files, where it changes.
        for file, names in self._production:
            for name in names.exported | names.patched:
                self.redefined.setdefault(name, []).append(file)
        self._redirected = {name for _, names in self._production for name in names.redirected}
        self.rerouted = {name for _, names in self._production for name in names.rerouted}
        self._unused = dropped_names(file for file, _ in self._production)
        self.dropped = frozenset({*self.redefined, *self._unused})
        self._mentions: dict[tuple[str, bytes, bool], _Mentions] = {}

    def pins(self) -> set[Pin]:
        """The pins in other files that mention one of the names, where that may matter."""
        groups = {language_group(file.base_path or file.path) for file, _ in self._production}
        changed = {file.base_path for file in self._files.values()}
        pins = [pin for pin in self._pins if self._groups.get(pin.path) in groups and pin.path not in changed]
        paths = list({pin.path for pin in pins if pin.path in self._base.entries})
        now = dict(zip(paths, self._base.read_many(paths, LARGEST_SOURCE), strict=True))
        then = self._tracker.pinned_files(pins)  # It stands in for any file that the lines have moved to.
        return {pin for pin in pins if self._may_reach(pin, now.get(pin.path), then.get(pin))}

    def includes(self, evidence: Evidence, file: FileChange | None) -> bool:
        """Whether fresh evidence is worth parsing its file for. `file` is the change to that, if there is one."""
        if not _has_structure(evidence.path):
            return False
        source = code_text(evidence.path, file.old_text if file else unchanged_text(self._base, evidence.path))
        if not (lines := range(evidence.start, min(evidence.end, len(source.lines)) + 1)):
            return False
        heads = next(headed_lines(source.lines, lines), [lines.start])
        own = set[str]()
        if file and (names := self._names_in(file)):
            if _edits_around(source, heads, lines, file):
                return True
            own = names.within
        mentions = self._mentions_in(source.path, source.text.encode(errors="replace"), own)
        words = words_in(source.between(lines.start, lines.stop - 1))
        holders = _declared_words(source.lines, heads)
        is_rerouted = bool(self._rerouted_in(source.path, holders))
        return is_rerouted or bool(mentions.defined & (self._unused | words | holders) or mentions.spellings & words)

    def _may_reach(self, pin: Pin, now: bytes | None, then: bytes | None) -> bool:
        text = (then or now or b"").decode(errors="replace")
        rerouted = self._rerouted_in(pin.path, text)
        if rerouted and not (then and pin.start and rerouted.isdisjoint(_words_of_heads(text, pin.start))):
            return True
        for data in filter(None, (now, then)):
            defined, spellings = self._mentions_in(pin.path, data)
            if spellings and then and pin.start and pin.end:
                data = b"\n".join(then.split(b"\n", pin.end)[pin.start - 1 : pin.end])
            if defined or any(word.encode() in data for word in spellings):
                return True
        return False

    def _rerouted_in(self, path: str, words: Container[str]) -> set[str]:
        """Of these words, the functions that a changed file which names this one calls in another way or overrides."""
        found = set[str]()
        if not (present := {name for name in self.rerouted if name in words}):
            return found
        ours = _plain(module_name(path))
        for file, names in self._production:
            if not present.isdisjoint(names.rerouted) and ours in _plain(file.new_text):
                found |= present & names.rerouted
        return found

    def _names_in(self, file: FileChange) -> RedefinedNames | None:
        """None if only its comments and layout are edited."""
        if file.path not in self._names:
            self._names[file.path] = RedefinedNames(file) if edits_logic(file) else None
        return self._names[file.path]

    def _mentions_in(self, path: str, data: bytes, own: set[str] | None = None) -> _Mentions:
        """`own` are the names that the change redefines in this very file."""
        key = path, data, bool(own)
        if key not in self._mentions:
            self._mentions[key] = mentions = _Mentions(set(), set())
            is_linked = cache(lambda changed_path: _are_linked(self._files[changed_path], path, data))
            for word in _words_among(self.dropped.union(own or ()), data):
                origins = self.redefined.get(word, ())
                may_be_global = bool(origins) and word.isupper() and is_unparsed_source(path)
                is_redefined = word in (own or ()) or may_be_global or any(is_linked(file.path) for file in origins)
                for line in _lines_with(word, data) if is_redefined or word in self._unused else ():
                    _note_mention(mentions, word, line, is_redefined)
            namesakes = mentions.defined - self._redirected - self._unused - (own or set())
            mentions.defined.difference_update(namesakes)
        return self._mentions[key]


def unchanged_text(base: Snapshot, path: str) -> str:
    """The text of a file, with its line ends as a `FileChange` would have them."""
    return (base.read(path, LARGEST_SOURCE) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _has_structure(path: str) -> bool:
    return parsed_language_of(path) is not None or is_unparsed_source(path)


def _are_linked(file: FileChange, path: str, data: bytes) -> bool:
    """Whether one of two files may import the other, or they need no import."""
    language, folder = parsed_language_of(path), dirname(file.path)
    if language is None:
        return _plain(module_name(file.path)).encode() in data.lower() or _plain(module_name(path)) in _plain(
            file.new_text
        )
    if language.folder_is_package and folder == dirname(path):
        return True
    imports_it = any(name.encode() in data for name in (module_name(file.base_path or file.path), basename(folder)))
    imported = (module_name(path), basename(dirname(path)))
    return imports_it or any(name in text for name in imported for text in (file.old_text, file.new_text))


@lru_cache(maxsize=256)
def _plain(text: str) -> str:
    """The same for a file's name, as `card_fee`, and for its class, as `CardFee`."""
    return text.replace("_", "").replace("-", "").lower()


def _words_among(words: frozenset[str], data: bytes) -> Iterable[str]:
    if len(words) > _MAX_SEARCHED_WORDS:
        return words & words_in(data.decode(errors="replace"))
    return (word for word in words if word.encode() in data)


def _words_of_heads(text: str, line: int) -> set[str]:
    lines = text.split("\n", line)[:line]
    return _declared_words(lines, next(headed_lines(lines, range(len(lines), len(lines) + 1)), []))


def _declared_words(lines: Sequence[str], heads: list[int]) -> set[str]:
    return words_in(" ".join(lines[number - 1].partition("(")[0] for number in heads))


def _edits_around(source: CodeText, heads: list[int], lines: range, file: FileChange) -> bool:
    """Whether the change edits, or borders on, the outermost function around these lines. True if there is none."""
    top = next((number for number in heads if declared_function(source.lines[number - 1].lstrip())), None)
    imports_all = any("*" in line and "import" in line for _, line in (*file.added(), *file.removed()))
    if top is None or imports_all or file.toggled_lines:
        return True
    margin = len(source.lines[top - 1]) - len(source.lines[top - 1].lstrip())
    statement = re.compile(rf"\s{{0,{margin}}}(?!end\b)\w")
    start = next((number for number in range(top - 1, 0, -1) if not file.old_lines[number - 1].strip()), 0)
    below = range(max(lines.stop, top + 1), len(source.lines) + 1)
    stop = next((number for number in below if statement.match(source.lines[number - 1])), below.stop)
    # The decorators of a type are up to a few lines above it.
    is_at_a_head = any(hunk.old.start <= number < hunk.old.stop + 5 for hunk in file.hunks for number in heads)
    return is_at_a_head or any(hunk.old.start <= stop and start <= hunk.old.stop for hunk in file.hunks)


def _note_mention(mentions: _Mentions, word: str, line: str, is_redefined: bool) -> None:
    code = line.lstrip()
    assigned = _ASSIGNED.match(code)
    is_constant = assigned and assigned[1] == word and (code == line or word.isupper() or _MODIFIER.match(code))
    if is_constant or word in (declared_type(code), declared_function(code).rpartition(".")[2]):
        mentions.defined.add(word)
    if is_redefined:
        mentions.spellings.update([word, *re.findall(rf"{word}(?: as|:) (\w+)", code)])
        mentions.spellings.update([assigned[1]] if assigned and not (code != line and "(" in code) else [])
        if declared_function(code):  # It may be a parameter's default.
            mentions.spellings.update(re.findall(rf"(\w+)(?:: [^=,]+| )?[=:] ?[\w.:]*{word}", code))


def _lines_with(word: str, data: bytes) -> Iterator[str]:
    wanted = word.encode()
    at = data.find(wanted)
    while at >= 0:
        stop = at + len(wanted)
        if not (data[at - 1 : at].isalnum() or data[stop : stop + 1].isalnum()):
            stop = data.find(b"\n", at) % (len(data) + 1)
            yield data[data.rfind(b"\n", 0, at) + 1 : stop][:_MAX_COLUMNS].decode(errors="replace")
        at = data.find(wanted, stop)
