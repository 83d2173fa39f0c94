"""The names and values of a lesson's fields, read as people type them and written so that they read back the same."""

import contextlib
import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import cache, lru_cache
from urllib.parse import unquote

from review_loop.core.lessons.lesson import KIND_BY_NAME, KINDS, Kind, Pin
from review_loop.core.lines import LINE_RANGE, Location, format_location, parse_location, parse_range
from review_loop.core.regexes import lazy_regex

_PIN_TAIL = lazy_regex(r"(?:@ ?(?P<commit>[0-9a-fA-F]{4,64}))? ?(?P<fingerprint>\bfp\d+:\S*)?(?: \([^()]*\))?\.?$")
_PERMALINK = lazy_regex(rf"https?://[^\s<>]+?/(?:blob|blame)/([^/\s]+)/([^\s#?>]+)(?:\?[^\s#]*)?(?:#({LINE_RANGE}))?")
# The forms that `lessons add` writes are read in one step, since every route reads every lesson.
_PLAIN_SCOPE = lazy_regex(r"[\w./*!-]+(?:, [\w./*!-]+)*")
_PLAIN_PIN = lazy_regex(
    r"(\w[\w./-]*):([1-9]\d{0,8})(?:-([1-9]\d{0,8}))? @ ([0-9a-f]{4,64})(?: (fp1:[\w+/]+))?", re.ASCII
)
_QUOTED = r'`[^`]*`|"(?:[^"\\]|\\.)*"'
_ITEM = lazy_regex(rf"(?:{_QUOTED}|\{{[^{{}}]*\}}|\([^()]*\)|[^,;\uff0c\u3001])+")
_BULLET = lazy_regex(r"^(?:[-*+]|\d+[.)])\s+")
_HANDLE = lazy_regex(r"(?<![\w.@])@@?\w(?:[\w./-]*\w)?")
_LEADING_HANDLE = lazy_regex(r"@(?!-)[\w-]*[^\W_](?=,|$)")
_NOBODY = lazy_regex(
    r"(?i)^(?:none|n/a|tbd|todo|unknown|me|us|we|all|(?:no|some|any|every) ?(?:one|body)|(?:the |our )?team)$"
    r"|[#!]\d|^\?|://"
)
_CODE_MARK = lazy_regex(r"\$[A-Z_$]|[\w\]][(\[]|[A-Za-z]{2}\.[A-Za-z]{2}|\w_\w|=|::|^\s*@\w")
_TIME = lazy_regex(
    r"(?i)(?<![\w(=])(?:(?:19|20)\d\d|\d\d?/\d\d?/\d\d|Q[1-4]|(?:last|this) (?:week|month|quarter|year)|ago"
    r"|january|february|march|april|(?-i:May)|june|july|august|september|october|november|december)(?![\w(])"
)
_MAX_PIN_LENGTH = 2000
_DATE_FORMATS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
SINGLE_FIELDS = ("kind", "why", "taught by", "owner", "expires", "status")  # A lesson may have only one of each.
KNOWN_FIELDS = (*SINGLE_FIELDS, "scope", "evidence", "when")
_ALIASES = {"taughtby": "taught by", "scopes": "scope", "owners": "owner", "expiry": "expires"}  # Read with no warning.
_SYNONYMS = {
    "scope": "path, paths, file, files, folder, folders, directory, glob, globs, applies to, covers, where",
    "kind": "type, category",
    "why": "reason, rationale, because",
    "taught by": "teacher, author, by, added by, who",
    "owner": "owned by",
    "expires": "until, expiration, valid until",
    "status": "state",
}
_WORDS_FOR_WHEN = ("when", "trigger", "triggers", "triggered by", "pattern", "patterns", "match", "matches", "whenever")
_FIELD_BY_SYNONYM = {word: name for name, words in _SYNONYMS.items() for word in words.split(", ")}


def read_text(lines: Sequence[str]) -> str:
    """Wrapped lines join with a space. A blank line or Markdown's trailing backslash keeps the break."""
    stripped = [line.strip() for line in lines]
    if all(stripped) and "\\" not in (text := " ".join(stripped)):
        return text
    text = ""
    for number, typed in enumerate(stripped):
        line = re.sub(r"^\\(?=[!-/:-@\[-`{-~])", "", typed) if number else typed
        is_last = number + 1 == len(lines) or not lines[number + 1].strip()
        if not typed:
            text = text.rstrip(" \n") + "\n\n"
        else:
            text += line[:-1].rstrip() + "\n" if line.endswith("\\") and not is_last else f"{line} "
    return text.strip()


def write_text(text: str) -> list[str]:
    """Escape the lines so that they stay one value, even if one looks like a heading or `- status: retired`."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text.strip())]
    written = []
    for number, line in enumerate(lines):
        escaped = re.sub(r"^(?=[!-/:-@\[-`{-~])", r"\\", line) if number else line
        is_continued = line and number + 1 < len(lines) and lines[number + 1]
        if line or lines[number - 1]:
            written.append(f"{escaped}\\" if is_continued else escaped)
    return written


def strip_markup(text: str) -> str:
    return " ".join(re.sub(r"<!--.*?-->|[`\u200b\ufeff]|\*\*", "", text).split()).strip("*_\"'\u201c\u201d\u2018\u2019")


@lru_cache(maxsize=256)
def read_keyword(lines: tuple[str, ...]) -> str:
    """The first word, so that `Decision.` and `retired (see L-012)` read as meant."""
    match = re.search(r"[^\W_]+", unicodedata.normalize("NFKC", strip_markup(" ".join(lines))))
    return match[0].lower() if match else ""


def read_items(lines: Sequence[str]) -> list[str]:
    """Split a list that is written with commas or as nested bullets. Items keep their quotes and backticks."""
    items: list[str] = []
    for typed in lines:
        line = _BULLET.sub("", re.sub(r"<!--.*?-->", "", typed).strip())
        parts = [part.strip() for part in _ITEM.findall(line) if part.strip()]
        if items and parts and (re.match(r"@ ?[0-9a-f]{4,64}\b|fp\d+:", line) or items[-1].endswith(" @")):
            items[-1] += f" {parts.pop(0)}"  # Rejoin a pin that wrapped onto a second line.
        items += parts
    return items


def _unquote_item(item: str) -> str:
    def inner(match: re.Match[str]) -> str:
        if match[0].startswith("`"):
            return match[0][1:-1]
        with contextlib.suppress(ValueError):
            if re.search(r"/|\\u", match[0]):  # Otherwise a backslash is a Windows separator.
                return str(json.loads(match[0]))
        return match[0][1:-1]

    unwrapped = re.sub(rf"^(?:{_QUOTED})|`[^`]*`", inner, item)
    if unwrapped != item:
        return unwrapped
    bare = re.sub(r"^['\u2018\u201c](.*)['\u2019\u201d]$", r"\1", item)
    # Undo the escapes that Markdown editors add to `_` and `*`, unless the backslash may be a Windows separator.
    return re.sub(r"\\([_*])", r"\1", bare) if re.search(r"/|^\\\*|\\_\\_", bare) else bare


def _quote_item(item: str) -> str:
    if not item.isprintable() or "`" in item or "<!--" in item or "\\" in item or re.search(r"[,;] ", item):
        return '"{}"'.format("".join(_escape(letter) for letter in item))
    awkward = r"^[\s'\"\u2018\u201c]|\s$|\s\s|[,;<\uff0c\u3001(){}]|__|\*[^*]+\*|^[-*+] |^\d+[.)] |:\d+$"
    return f"`{item}`" if re.search(awkward, item) else item


def _escape(letter: str) -> str:
    if letter.isprintable() and letter not in '\\"`<,;':
        return letter
    return f"\\u{ord(letter):04x}" if ord(letter) <= 0xFFFF else json.dumps(letter)[1:-1]


def read_scope(lines: Sequence[str]) -> list[str]:
    if len(lines) == 1 and _PLAIN_SCOPE.fullmatch(lines[0]):
        return lines[0].split(", ")
    patterns = []
    for item in read_items(lines):
        if re.fullmatch(r"(?:`[^`]+`\s*(?:and )?)+\.?", item):  # One span may hold a whole list, or follow another.
            patterns += [each for span in re.findall(r"`([^`]+)`", item) for each in re.split(r", (?![^{}]*\})", span)]
        else:
            patterns.append(_unquote_item(item))
    return list(filter(None, patterns))


def write_scope(patterns: Iterable[str]) -> str:
    return ", ".join(map(_quote_item, patterns))


def read_pins(lines: Sequence[str]) -> list[Pin]:
    """Raises ValueError, with the item as its message, if an item is not a path and lines."""
    plain = _PLAIN_PIN.fullmatch(lines[0]) if len(lines) == 1 and len(lines[0]) <= _MAX_PIN_LENGTH else None
    if plain and (start := int(plain[2])) <= (end := int(plain[3] or start)):
        return [Pin(plain[1], start, end, plain[4], plain[5])]
    pins: list[Pin] = []
    for item in read_items(lines):
        if item.lower() not in ("none", "n/a", "-"):
            pins.append(read_pin(item, pins[-1].path if pins else None))
    for index in range(len(pins) - 2, -1, -1):  # `a.py:1, b.py:2 @ 9c41e07` gives the commit once.
        if not pins[index].commit:
            pins[index] = pins[index]._replace(commit=pins[index + 1].commit)
    return pins


def read_pin(item: str, last_path: str | None = None) -> Pin:
    """Parse `path:12-14 @ commit fp1:...` or a permalink. Lines with no path are in `last_path`."""
    if len(item) > _MAX_PIN_LENGTH:
        raise ValueError(item)
    if quoted := re.fullmatch(rf"({_QUOTED})(:\d.*)", item):  # Only the path is quoted, so it is taken literally.
        return read_pin(quoted[2][1:], "-")._replace(path=_normalise_path(_unquote_item(quoted[1]), item))
    text = _unquote_item(item.replace("\xa0", " "))
    try:
        if "://" in text and (link := _PERMALINK.search(text)):
            commit = link[1] if re.fullmatch(r"[0-9a-f]{7,64}", link[1]) else None
            start, end = parse_range(link[3] or "") or (None, None)
            return Pin(unquote(link[2]), start, end, commit)
        tail = _PIN_TAIL.search(text)
        assert tail  # Every part of it is optional.
        where = text[: tail.start()].rstrip(" ")
        lines = parse_range(where)
        place = Location(last_path or "", lines.start, lines.end) if lines else parse_location(where)
    except ValueError:
        raise ValueError(item) from None
    if not place.path or (not place.start and item[0] not in '`"' and re.search(r"[\s:#@]", place.path)):
        raise ValueError(item)
    commit = tail["commit"] and tail["commit"].lower()
    return Pin(_normalise_path(place.path, item), place.start, place.end, commit, tail["fingerprint"])


def _normalise_path(path: str, item: str) -> str:
    return re.sub(r"^\.?/", "", path if "\\u005c" in item else path.replace("\\", "/"))


def read_notes(lines: Sequence[str]) -> list[str]:
    """The remark in brackets after each item of a list, or "" for an item with none."""
    return [match[1] if (match := re.search(r" \(([^()]*)\)\.?$", item)) else "" for item in read_items(lines)]


def write_pins(pins: Sequence[Pin], notes: Sequence[str] = ()) -> str:
    """Each pin gets the note at its index. Any further notes go to the last pin."""

    def write(pin: Pin, note: str) -> str:
        place = format_location(_quote_item(pin.path), pin.start, pin.end)
        return " ".join(filter(None, (place, pin.commit and f"@ {pin.commit}", pin.fingerprint, note and f"({note})")))

    last, padded = len(pins) - 1, [*notes, *[""] * len(pins)]
    return ", ".join(map(write, pins, [*padded[:last], "; ".join(filter(None, padded[last:]))]))


def read_date(typed: str) -> date:
    """Raises ValueError with what is wrong, worded to follow the date in a sentence."""
    text = unicodedata.normalize("NFKC", strip_markup(typed))
    text = re.sub(r"\(.*\)|(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[T ]\d\d:\d\d.*", "", text)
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
    if handle := _LEADING_HANDLE.match(taught_by):
        return handle[0]
    text = _without_links(taught_by)
    first = _person(re.split(r"[,;]|\s[-\u2010-\u2015\u2212]\s", text)[0])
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


@cache
def field_name(typed: str) -> str:
    name = " ".join(typed.replace("-", " ").replace("_", " ").lower().split())
    return _ALIASES.get(name, name)


@cache
def guess_field(name: str) -> str | None:
    """The field that a name means. No other name is taken for `when`, since a wrong guess would narrow a lesson."""
    guess = name if name in KNOWN_FIELDS else _FIELD_BY_SYNONYM.get(name) or _correct_spelling(name, KNOWN_FIELDS)
    return None if guess == "when" != name else guess


@cache
def may_mean_when(name: str) -> bool:
    return not guess_field(name) and bool(name.startswith("when ") or _correct_spelling(name, _WORDS_FOR_WHEN))


def is_prose(when: Sequence[str]) -> bool:
    """Whether a `when` is words, such as the month of an incident, and not an attempt at a pattern."""
    text = " ".join(when)
    if re.match(r"\W*(?:\w+ )?`[^\d`]", text):
        return False
    if "`" in text:
        return names_a_time([re.sub(r"`[^`]*[A-Za-z][^`]*`", "", text)])
    return bool(re.search(r"\w", text)) and (("$" not in text and names_a_time(when)) or not _CODE_MARK.search(text))


def names_a_time(lines: Sequence[str]) -> bool:
    return bool(_TIME.search(" ".join(lines)))


def guess_kinds(typed: str) -> list[Kind]:
    """The kinds that the value names before any bracket, the strictest first."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"\(.*", "", strip_markup(typed).lower()))
    named = {word if word in KIND_BY_NAME else _correct_spelling(word, KIND_BY_NAME) for word in words[:6]}
    return sorted({KIND_BY_NAME[each] for each in named if each}, key=("incident", "owner", *KINDS).index)


def _correct_spelling(word: str, known: Iterable[str]) -> str | None:
    reordered = (each for each in known if sorted(each) == sorted(word))
    return next(reordered, None) or next(iter(difflib.get_close_matches(word, known, 1, 0.8)), None)
