"""The values of a lesson's fields, read as people type them and written so that they read back the same.

The names of a lesson's fields and kinds, as people spell them.
"""

import contextlib
import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import cache
from urllib.parse import unquote

from review_loop.core.lessons.lesson import KINDS, Kind, Pin
from review_loop.core.lines import format_range
from review_loop.core.regexes import lazy_regex

_DASH = r"\-\u2010-\u2015\u2212"
_LINES = rf"L?(?P<start>\d{{1,9}})(?:C\d+)?(?:\s*(?:[{_DASH}]|\.\.)\s*L?(?P<end>\d{{1,9}})(?:C\d+)?)?"
_PIN_TAIL = lazy_regex(r"(?:@ ?(?P<commit>[0-9a-fA-F]{4,64}))? ?(?P<fingerprint>\bfp\d+:\S*)?(?: \([^()]*\))?\.?$")
_PLACE = lazy_regex(rf"(?:(?P<path>.+?) ?(?:: ?|#))?{_LINES}", re.DOTALL)
_PERMALINK = r"https?://[^\s<>]+?/(?:blob|blame)/(?P<ref>[^/\s]+)/(?P<path>[^\s#?>]+)(?:\?[^\s#]*)?(?:#" + _LINES + ")?"
_QUOTED = r'`[^`]*`|"(?:[^"\\]|\\.)*"'
_ITEM = lazy_regex(rf"(?:{_QUOTED}|\{{[^{{}}]*\}}|\([^()]*\)|[^,;\uff0c\u3001])+")
_BULLET = lazy_regex(r"^(?:[-*+]|\d+[.)])\s+")
_HANDLE = lazy_regex(r"(?<![\w.@])@@?\w(?:[\w./-]*\w)?")
_NOBODY = lazy_regex(
    r"(?i)^(?:none|n/a|tbd|todo|unknown|me|us|we|all|(?:no|some|any|every) ?(?:one|body)|(?:the |our )?team)$"
    r"|[#!]\d|^\?|://"
)
_LONGEST_ITEM = 2000
_DATE_FORMATS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def read_text(lines: Sequence[str]) -> str:
    """Wrapped lines join with a space. A blank line or Markdown's trailing backslash keeps the break."""
    text = ""
    for number, typed in enumerate(line.strip() for line in lines):
        line = re.sub(r"^\\(?=[!-/:-@\[-`{-~])", "", typed) if number else typed
        is_last = number + 1 == len(lines) or not lines[number + 1].strip()
        if not typed:
            text = text.rstrip(" \n") + "\n\n"
        else:
            text += line[:-1].rstrip() + "\n" if line.endswith("\\") and not is_last else f"{line} "
    return text.strip()


def write_text(text: str) -> list[str]:
    """Lines that stay one value whatever they hold, such as a heading or `- status: retired`."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text.strip())]
    written = []
    for number, line in enumerate(lines):
        escaped = re.sub(r"^(?=[!-/:-@\[-`{-~])", r"\\", line) if number else line
        goes_on = line and number + 1 < len(lines) and lines[number + 1]
        if line or lines[number - 1]:
            written.append(f"{escaped}\\" if goes_on else escaped)
    return written


def strip_markup(text: str) -> str:
    """A short value without its Markdown dressing."""
    return " ".join(re.sub(r"<!--.*?-->|[`\u200b\ufeff]|\*\*", "", text).split()).strip("*_\"'\u201c\u201d\u2018\u2019")


def read_keyword(lines: Sequence[str]) -> str:
    """The first word, so that `Decision.` and `retired (see L-012)` read as meant."""
    found = re.search(r"[^\W_]+", unicodedata.normalize("NFKC", strip_markup(" ".join(lines))))
    return found[0].lower() if found else ""


def read_items(lines: Sequence[str]) -> list[str]:
    """A list, given with commas or as nested bullets. Quotes and backticks are still on."""
    items: list[str] = []
    for typed in lines:
        line = _BULLET.sub("", re.sub(r"<!--.*?-->", "", typed).strip())
        pieces = [piece.strip() for piece in _ITEM.findall(line) if piece.strip()]
        if items and pieces and (re.match(r"@ ?[0-9a-f]{4,64}\b|fp\d+:", line) or items[-1].endswith(" @")):
            items[-1] += f" {pieces.pop(0)}"  # One pin, wrapped.
        items += pieces
    return items


def _unwrap(item: str) -> str:
    def inner(found: re.Match[str]) -> str:
        if found[0].startswith("`"):
            return found[0][1:-1]
        with contextlib.suppress(ValueError):
            if re.search(r"/|\\u", found[0]):  # Otherwise a backslash is a Windows separator.
                return str(json.loads(found[0]))
        return found[0][1:-1]

    unwrapped = re.sub(rf"^(?:{_QUOTED})|`[^`]*`", inner, item)
    if unwrapped != item:
        return unwrapped
    bare = re.sub(r"^['\u2018\u201c](.*)['\u2019\u201d]$", r"\1", item)
    # Editors that save Markdown escape `_` and `*`. With no `/` in sight, a backslash is a Windows separator instead.
    return re.sub(r"\\([_*])", r"\1", bare) if re.search(r"/|^\\\*|\\_\\_", bare) else bare


def _wrap(item: str) -> str:
    if not item.isprintable() or "`" in item or "<!--" in item or "\\" in item or re.search(r"[,;] ", item):
        return '"{}"'.format("".join(_escape(letter) for letter in item))
    is_awkward = re.search(r"^[\s'\"\u2018\u201c]|\s$|\s\s|[,;<\uff0c\u3001(){}]|__|\*[^*]+\*|^[-*+] |^\d+[.)] ", item)
    return f"`{item}`" if is_awkward else item


def _escape(letter: str) -> str:
    if letter.isprintable() and letter not in '\\"`<,;':
        return letter
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else json.dumps(letter)[1:-1]


def read_scope(lines: Sequence[str]) -> list[str]:
    patterns = []
    for item in read_items(lines):
        if re.fullmatch(r"(?:`[^`]+`\s*(?:and )?)+\.?", item):  # One span may hold a whole list, or follow another.
            patterns += [each for span in re.findall(r"`([^`]+)`", item) for each in re.split(r", (?![^{}]*\})", span)]
        else:
            patterns.append(_unwrap(item))
    return list(filter(None, patterns))


def write_scope(patterns: Iterable[str]) -> str:
    return ", ".join(map(_wrap, patterns))


def read_pins(lines: Sequence[str]) -> list[Pin]:
    """Raises ValueError with the item that is not a place."""
    pins: list[Pin] = []
    for item in read_items(lines):
        if item.lower() not in ("none", "n/a", "-"):
            pins.append(read_pin(item, pins[-1].path if pins else None))
    for index in range(len(pins) - 2, -1, -1):  # `a.py:1, b.py:2 @ 9c41e07` gives the commit once.
        if not pins[index].commit:
            pins[index] = pins[index]._replace(commit=pins[index + 1].commit)
    return pins


def read_pin(item: str, last_path: str | None = None) -> Pin:
    if len(item) > _LONGEST_ITEM:
        raise ValueError(item)
    if quoted := re.fullmatch(rf"({_QUOTED})(:\d.*)", item):  # Only the path is quoted, so it is taken as it stands.
        return read_pin(quoted[2][1:], "-")._replace(path=_path(_unwrap(quoted[1]), item))
    text = _unwrap(item.replace("\xa0", " "))
    if "://" in text and (link := re.search(_PERMALINK, text)):
        commit = link["ref"] if re.fullmatch(r"[0-9a-f]{7,64}", link["ref"]) else None
        return _pin(unquote(link["path"]), link, commit, None, item)
    tail = _PIN_TAIL.search(text)
    assert tail  # Every part of it is optional.
    where = text[: tail.start()].rstrip(" ")
    place = _PLACE.fullmatch(where)
    path = place["path"] or last_path if place else where
    if not path or (not place and item[0] not in '`"' and re.search(r"[\s:#@]", where)):
        raise ValueError(item)
    return _pin(_path(path, item), place, tail["commit"], tail["fingerprint"], item)


def _path(path: str, item: str) -> str:
    return re.sub(r"^\.?/", "", path if "\\u005c" in item else path.replace("\\", "/"))


def _pin(path: str, lines: re.Match[str] | None, commit: str | None, fingerprint: str | None, item: str) -> Pin:
    start = int(lines["start"]) if lines and lines["start"] else None
    end = int(lines["end"]) if lines and lines["end"] else start
    if start is not None and end is not None and not 1 <= start <= end:
        raise ValueError(item)
    return Pin(path, start, end, commit and commit.lower(), fingerprint)


def read_notes(lines: Sequence[str]) -> list[str]:
    """What each item of a list has in brackets after it, if anything."""
    return [found[1] if (found := re.search(r" \(([^()]*)\)\.?$", item)) else "" for item in read_items(lines)]


def write_pins(pins: Sequence[Pin], notes: Sequence[str] = ()) -> str:
    """Notes that have no pin left go to the last."""

    def write(pin: Pin, note: str) -> str:
        path = _wrap(pin.path)
        place = f"{path}:{format_range(pin.start, pin.end)}" if pin.start and pin.end else path
        return " ".join(filter(None, (place, pin.commit and f"@ {pin.commit}", pin.fingerprint, note and f"({note})")))

    last = len(pins) - 1
    kept = [*[*notes, *[""] * last][:last], "; ".join(filter(None, notes[last:]))]
    return ", ".join(map(write, pins, kept))


def read_date(typed: str) -> date:
    """Raises ValueError with what is wrong, to follow the date itself in a sentence."""
    text = re.sub(
        r"\(.*\)|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[T ]\d\d:\d\d.*",
        "",
        unicodedata.normalize("NFKC", strip_markup(typed)),
    )
    words = " ".join(re.findall(r"[^\W_]+", text)).replace("Sept ", "Sep ")
    readings = set()
    for form in (*_DATE_FORMATS, "%d %m %Y", "%m %d %Y"):
        with contextlib.suppress(ValueError):
            readings.add(datetime.strptime(words, form).date())
    if len(readings) > 1:
        raise ValueError("is ambiguous: it could be {} or {}".format(*sorted(readings)))
    if not readings:
        raise ValueError("is not a date")
    return readings.pop()


def read_teacher(taught_by: str) -> str | None:
    """The person in `@dana, review of PR #88, 2026-03-02`."""
    text = _without_links(taught_by)
    first = _person(re.split(rf"[,;]|\s[{_DASH}]\s", text)[0])
    return first or next(iter(_HANDLE.findall(text)), None)


def read_people(text: str) -> list[str]:
    parts = re.split(r"[,;&]|\sand\s|\s(?=@)", re.sub(r"\([^()@]*\)", "", _without_links(text)))
    return [person for part in parts if (person := _person(part))]


def find_date(taught_by: str) -> date | None:
    for part in reversed(re.split(r"[,()]", taught_by)):
        with contextlib.suppress(ValueError):
            return read_date(part)
    return None


def _without_links(text: str) -> str:
    return strip_markup(re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text))


def _person(text: str) -> str | None:
    if handle := _HANDLE.search(text):
        return handle[0]
    name = re.sub(r"\(.*|<.*", "", text).strip(" .")
    is_nobody = not re.search(r"[^\W\d_]", name) or _NOBODY.search(name)
    return None if is_nobody or (name[0].isdigit() and find_date(name)) else name


SINGLE_FIELDS = ("kind", "why", "taught by", "owner", "expires", "status")
KNOWN_FIELDS = (*SINGLE_FIELDS, "scope", "evidence")
_ALIASES = {"taughtby": "taught by", "scopes": "scope", "owners": "owner", "expiry": "expires"}
_SYNONYMS = {
    "scope": "path, paths, file, files, folder, folders, directory, glob, globs, applies to, covers, where",
    "kind": "type, category",
    "why": "reason, rationale, because",
    "taught by": "teacher, author, by, added by, who",
    "owner": "owned by",
    "expires": "until, expiration, valid until",
    "status": "state",
}
_MEANINGS = {word: name for name, words in _SYNONYMS.items() for word in words.split(", ")}


def field_name(typed: str) -> str:
    name = " ".join(typed.replace("-", " ").replace("_", " ").lower().split())
    return _ALIASES.get(name, name)


@cache
def guess_field(name: str) -> str | None:
    """The field that a name stands for, if it is one of ours, misspelt or in another word."""
    return name if name in KNOWN_FIELDS else _MEANINGS.get(name) or _misspelt(name, KNOWN_FIELDS)


def guess_kinds(typed: str) -> list[Kind]:
    """Each kind that the value names, outside brackets. The one that asks for most review comes first."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*", "", strip_markup(typed).lower()))
    named = {word if word in KINDS else _misspelt(word, KINDS) for word in words[:6]}
    return sorted((Kind(each) for each in named if each), key=("incident", "owner", *KINDS).index)


def _misspelt(word: str, known: Iterable[str]) -> str | None:
    reordered = (each for each in known if sorted(each) == sorted(word))
    return next(reordered, None) or next(iter(difflib.get_close_matches(word, known, 1, 0.8)), None)
