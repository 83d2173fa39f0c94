"""The `when` field, read as people type it and written so that it reads back the same."""

import re
from collections.abc import Iterable, Iterator, Sequence

from review_loop.core.errors import Failure
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.regexes import lazy_regex
from review_loop.core.text import shorten

MOST_PATTERNS = 20  # In one lesson.
MOST_PATTERNS_IN_ALL = 5_000
LONGEST_PATTERN = 300
MOST_ELLIPSES = 8  # `$$$` in one pattern.
MOST_WITHOUTS = 3  # After one pattern.
_LONGEST_FIELD = 2 * MOST_PATTERNS * LONGEST_PATTERN

_HOW_TO_WRITE = "put each pattern in backticks, with commas between, and `removes` before code that is taken out"
_VERBS = dict.fromkeys(("add", "adds", "adding"), False) | dict.fromkeys(
    ("remove", "removes", "removing", "deletes", "deleting", "drops", "dropping"), True
)
_FILLERS = ("or", "and", "either", "any", "of", "a", "the", "change", "code", "it", "call", "calls", "to", "uses")
_NO_PATTERNS = ("", "-", "none", "n/a")
_CODE_SPAN = r"(?<!`)(?P<ticks>`++)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_TOKEN = lazy_regex(
    rf"{_CODE_SPAN}|(?P<bullet>^[ \t]*+(?:[-*+]|\d+[.)])(?=\s))|<!--.*?-->|(?P<remark>\([^()`]*+\))"
    r"|(?P<word>[^\s`,;:.|/*_\\\uff0c\u3001]+|`)",
    re.DOTALL | re.MULTILINE,
)
_CHANGES_THE_MEANING = lazy_regex(r"(?i)\b(?:not?|never|except|unless|without|only|but|if|remov\w+|delet\w+)\b|[$.]\w")
_FENCE = lazy_regex(r"\A\s*+(`{3,}+)[\w+#-]++[ \t]*+(?=\n)")
_BULLET = lazy_regex(r"(?m)^[ \t]*+(?:[-*+]|\d+[.)])\s+")
_LEADING_VERB = lazy_regex(r"(?i)(?:(adds|removes):?\s++(?![-+*/=>.,]))+")
_NESTED = lazy_regex(r""""[^"]*"|'[^']*'|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}""")
_LOOKS_LIKE_CODE = lazy_regex(r".*\$[A-Z_$].*|(?:\w+ )?[^\s\d]\S*\0|(?=\S*(?:\w[._=]\w|::|^@|[a-z][A-Z]))[^\s\d]\S*")


class BadTrigger(Exception):
    """`text` is worded to follow a lesson's id."""

    def __init__(self, text: str, fix: str = _HOW_TO_WRITE) -> None:
        super().__init__(text)
        self.text, self.fix = text, fix


def read_triggers(values: Iterable[Sequence[str]], *, is_exception: bool = False) -> tuple[Trigger, ...]:
    """Read each `when` field of one lesson, given line by line. Raises `BadTrigger` unless all have one meaning."""
    triggers: list[Trigger] = []
    for lines in values:
        text = re.sub(r"[\u200b\ufeff]", "", "\n".join(lines)).replace("\xa0", " ")
        if len(text) > _LONGEST_FIELD:
            raise BadTrigger(f"has a `when` of over {_LONGEST_FIELD:,} characters", "keep the patterns that matter")
        triggers += _read_spans(_FENCE.sub(r"\1", text), is_exception) if "`" in text else _read_bare(text)
    return _within_limits(triggers)


def read_when_options(options: Iterable[str]) -> tuple[Trigger, ...]:
    """Read `--when` values. Each is `[removes] PATTERN [without PART]`, or has the field's own form."""
    triggers: list[Trigger] = []
    try:
        for option in options:
            typed = _with_verb(option)
            is_field = typed.pattern.startswith("`") and typed.pattern.rstrip(".").endswith("`")
            triggers += read_triggers([[option]]) if is_field else [_split_at_without(typed)]
        return _within_limits(triggers)
    except BadTrigger as bad:
        raise Failure(f"the lesson {bad.text}.", bad.fix) from None


def write_triggers(triggers: Iterable[Trigger]) -> str:
    parts, is_removing = [], False
    for trigger in triggers:
        verb = "removes " if trigger.removes else "adds " if is_removing else ""
        parts.append(verb + " without ".join(map(_in_backticks, (trigger.pattern, *trigger.without))))
        is_removing = trigger.removes
    return ", ".join(parts)


def _in_backticks(pattern: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", pattern)), default=0))
    space = " " if "`" in pattern else ""
    return f"{ticks}{space}{pattern}{space}{ticks}"


def describe_trigger(trigger: Trigger) -> str:
    """What a change does if the trigger matches it, such as "adds `$X.save()`"."""
    return write_triggers([trigger]) if trigger.removes else f"adds {write_triggers([trigger])}"


def _read_spans(text: str, is_exception: bool) -> list[Trigger]:
    """A verb holds until the next verb. In a list it holds for its own bullet, and for the bullets under it."""
    verbs = [(-1, False)]  # Each with the indentation of the bullet that it is in.
    found: list[Trigger] = []
    indent, waiting, is_after_without = -1, "", False
    for token in _TOKEN.finditer(text):
        word = (token["word"] or "").lower()
        if token["code"]:
            if is_after_without := waiting == "without":
                found[-1] = found[-1]._replace(without=(*found[-1].without, _one_line(token["code"])))
            else:
                found.append(_with_verb(token["code"], verbs[-1][1]))
            waiting = ""
        elif word == "without" and found and not waiting:
            waiting = word
        elif word in ("or", "and") and is_after_without and text[token.end() :].lstrip().startswith("`"):
            fix = "repeat `without` before each part that must be missing, or put a comma before another pattern"
            raise BadTrigger(f"has `{word}` after `without` in its `when`, which can be read two ways", fix)
        elif token["bullet"]:
            indent = len(token["bullet"]) - len(token["bullet"].lstrip())
            if not waiting:
                verbs = [verb for verb in verbs if verb[0] < indent]
            elif verbs[-1][0] >= indent:  # A verb alone on its bullet heads the rest of the list.
                verbs[-1] = (indent - 1, verbs[-1][1])
        elif word in _VERBS and not waiting:
            verbs.append((indent if token.start() else -1, _VERBS[word]))
            waiting = word
        elif word == "`":
            raise BadTrigger("has a backtick in its `when` that is never closed, or an empty pattern")
        elif word == "and" and is_exception:  # To read it as "or" could widen the exception.
            raise BadTrigger("has `and` in its `when`, but any one pattern is enough to match", "use commas")
        elif (word and word not in _FILLERS) or _CHANGES_THE_MEANING.search(token["remark"] or ""):
            raise BadTrigger(f"has words in its `when` that are not read: {shorten(text[token.start() :], 40)!r}")
    if waiting:
        raise BadTrigger(f"has no pattern after `{waiting}` in its `when`")
    return found


def _read_bare(text: str) -> Iterator[Trigger]:
    """With no backticks, each bullet must be one piece of code, or a list of calls."""
    head, *bullets = (_one_line(item) for item in _BULLET.split(re.sub(r"<!--.*?-->", "", text)))
    removes = _VERBS.get(head.lower().rstrip(":"))
    for item in bullets if removes is not None and bullets else (head, *bullets):
        if item.lower() in _NO_PATTERNS:
            continue
        parts = _split_at_commas(item)
        is_removing = bool(removes)
        for part in parts:
            trigger = _split_at_without(_with_verb(part, is_removing))
            is_removing, outline = trigger.removes, blank_nested(trigger.pattern)
            is_unclear = re.search(r"(?i)\s(?:or|and)\s|^[\0\u2018\u201c]|\\[$_*]|\.$", outline)
            if is_unclear or not _LOOKS_LIKE_CODE.fullmatch(outline) or (parts[1:] and not outline.endswith("\0")):
                raise BadTrigger(f"has a `when` that is not a pattern in backticks: {shorten(item, 40)!r}")
            yield trigger


def blank_nested(code: str) -> str:
    """The code, with NUL in place of each character of its strings and brackets."""
    while (outer := _NESTED.sub(lambda found: "\0" * len(found[0]), code)) != code:
        code = outer
    return code


def _split_at_commas(code: str) -> list[str]:
    if len(code) > MOST_PATTERNS * LONGEST_PATTERN // 4:
        return [code]
    return [code[part.start() : part.end()] for part in re.finditer("[^,]+", blank_nested(code))] or [code]


def _split_at_without(trigger: Trigger) -> Trigger:
    """For text that is not in backticks."""
    text = trigger.pattern
    if len(text) > (1 + MOST_WITHOUTS) * 2 * LONGEST_PATTERN:
        return trigger
    words = re.finditer(r"(?i)\s+(?:and\s+)?without(?:\s+|$)", blank_nested(text))
    cuts = [0, *(at for word in words for at in word.span()), len(text)]
    pattern, *without = (text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True))
    return Trigger(pattern, trigger.removes, tuple(re.sub(r"^`([^`]*)`$", r"\1", each) for each in without))


def _with_verb(typed: str, removes: bool = False) -> Trigger:
    pattern = _one_line(typed)
    verb = _LEADING_VERB.match(pattern)
    return Trigger(pattern[verb.end() :], _VERBS[verb[1].lower()]) if verb else Trigger(pattern, removes)


def _one_line(text: str) -> str:
    return " ".join(filter(None, (line.strip() for line in text.splitlines())))


def _within_limits(found: Iterable[Trigger]) -> tuple[Trigger, ...]:
    triggers = tuple(dict.fromkeys(found))
    if len(triggers) > MOST_PATTERNS:
        raise BadTrigger(f"has {len(triggers)} patterns, and the limit is {MOST_PATTERNS}", "split it into lessons")
    if (most := max((len(each.without) for each in triggers), default=0)) > MOST_WITHOUTS:
        raise BadTrigger(f"has a pattern with {most} `without`, and the limit is {MOST_WITHOUTS}", "use fewer")
    for pattern in (text for each in triggers for text in (each.pattern, *each.without)):
        if len(pattern) > LONGEST_PATTERN:
            text = f"has a pattern of {len(pattern):,} characters, and the limit is {LONGEST_PATTERN}"
            raise BadTrigger(text, "keep the part that shows the mistake, and write `$$$` for the rest")
        if (count := pattern.count("$$$")) > MOST_ELLIPSES:
            raise BadTrigger(f"has a pattern with {count} `$$$`, and the limit is {MOST_ELLIPSES}", "use fewer")
        if not re.sub(r"\${3}[A-Z_]*|\$[A-Z_]\b|[\s;]", "", pattern):
            text = f"has the pattern `{pattern}`, which any code matches" if pattern else "has an empty pattern"
            raise BadTrigger(text, "write the code that shows the mistake, such as `$X.save()`")
    return triggers
