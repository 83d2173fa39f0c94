"""Detect characters that make text read differently to a person and to a program."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from review_loop.core.languages.roles import Role
from review_loop.core.levels import Level
from review_loop.router.signals.edits import Detection, EditSide, FileEdit, introduced
from review_loop.router.signals.signal import Place, Signal

_REORDERING = frozenset({*range(0x202A, 0x202F), *range(0x2066, 0x206A)})
_OVERRIDES = frozenset({0x202D, 0x202E})
_TAGS = range(0xE0000, 0xE0080)
_JOINERS = frozenset({0x200B, 0x200C, 0x200D, 0x2060, 0x034F, 0x180E})
_JOINABLE = ("Lo", "Mn", "Mc", "So", "Sk", "Cn")  # Unicode categories: letters, marks and emoji.
_DIRECTION_MARKS = frozenset({0x200E, 0x200F, 0x061C})
_SUSPECT = (
    "[\x00\x08\x1b\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2028-\u202e\u2060-\u2064\u2066-\u2069\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e007f\U000e0100-\U000e01ef]|\r(?=[^\r])"
)
_FLAG_EMOJI = "\U0001f3f4[\U000e0061-\U000e007a\U000e0030-\U000e0039]{4,6}\U000e007f"  # Such as Scotland's.


def character_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    for edit in edits:
        if edit.file.path != edit.file.base_path:
            for character in _hidden_in(edit.file.path, is_prose=False):
                text = f"The file's name holds {_describe(character)}."
                yield Signal("hidden-character", _level(character, is_prose=False), text, Place(edit.file.path, 1, 1))
    yield from introduced(edits, _detect, across_files=False)


def _detect(side: EditSide) -> Iterator[Detection]:
    is_prose = side.role >= Role.DATA and side.language is None
    for number in side.changed:
        line = side.lines[number - 1]
        if not (line.isascii() and line.replace("\t", "").isprintable()):
            for character in _hidden_in(line, is_prose):
                text = f"Adds {_describe(character)}."
                yield Detection("hidden-character", _level(character, is_prose), text, number, number)


def _hidden_in(line: str, is_prose: bool) -> list[str]:
    line = re.sub(_FLAG_EMOJI, "", line)
    right_to_left = any(unicodedata.bidirectional(letter) in ("R", "AL") and letter.isalpha() for letter in set(line))
    found = (match for match in re.finditer(_SUSPECT, line) if not _script_needs(match, is_prose, right_to_left))
    return list(dict.fromkeys(match[0] for match in found))


def _script_needs(match: re.Match[str], is_prose: bool, right_to_left: bool) -> bool:
    code_point, line, index = ord(match[0]), match.string, match.start()
    before, after = line[max(index - 1, 0) : index], line[index + 1 : index + 2]
    if code_point in _DIRECTION_MARKS:
        return right_to_left
    if code_point in _REORDERING:
        return right_to_left and is_prose and code_point not in _OVERRIDES
    if code_point in _JOINERS:
        return any(ord(beside) >= 0x0590 and unicodedata.category(beside) in _JOINABLE for beside in before + after)
    if 0xFE00 <= code_point <= 0xFE0F or code_point >= 0xE0100:  # One selector picks a form; a run of them hides data.
        return after == "\N{COMBINING ENCLOSING KEYCAP}" or not (before.isascii() or re.match(_SUSPECT, before))
    return is_prose and code_point in (0xAD, 0x1B, 0x0D, 0x2028, 0x2029)


def _level(character: str, is_prose: bool) -> Level:
    misleads = ord(character) in _REORDERING or ord(character) in _TAGS
    return Level.HIGH if misleads and not is_prose else Level.MEDIUM


def _describe(character: str) -> str:
    code_point = ord(character)
    kind = "a direction-changing" if code_point in _REORDERING | _DIRECTION_MARKS else "an invisible"
    name = "tag" if code_point in _TAGS else unicodedata.name(character, "control").lower()
    return f"{kind} character, U+{code_point:04X} ({name})"
