"""Splitting a review, in whatever form it came, into the points that it makes."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from review_loop.core.models.answers import final_text
from review_loop.core.text import escape_surrogates, strip_ansi
from review_loop.scorecard.comments.prose import split_points
from review_loop.scorecard.golden.cases import ScoredComment

MOST_COMMENTS = 2000
_MOST_SENTENCES = 30_000
_LISTS = ("findings", "comments", "review_comments", "diagnostics", "results", "issues", "review", "runs")
_SORTED = re.compile(r"(?i)(?:blocker|critical|bug|major|minor|improvement|suggestion|nit|nitpick|problem|warning)s?")
_WRAPPERS = ("review", "result", "response", "choices", "message", "messages", "content")  # As APIs and agents answer.
_WORDS = (
    *("title", "summary", "body", "text", "comment", "message", "description", "explanation"),
    *("issue", "problem", "finding"),
)
_PATHS = ("path", "file", "filename", "file_path", "filePath", "absolute_file_path", "uri")
_STARTS = ("start", "start_line", "startLine", "line", "line_number", "row")
_ENDS = ("end", "end_line", "endLine", "line")
_PLACES = (
    *("location", "locations", "physicalLocation", "artifactLocation", "region", "range"),
    *("code_location", "line_range"),
)
_PLACE = re.compile(
    r"(?<![\w./:@-])((?:[\w.@\[\]-]{1,100}/){0,20}[\w.-]{1,100}\.[A-Za-z]\w{0,7})`?"
    r"(?::L?|#L| \| |\W{1,8}[Ll]ines?\W{1,5})(\d{1,9})(?:[-\u2013]L?(\d{1,9}))?"
)
_REFUSAL = re.compile(
    r"(?i)(?:(?:i.m )?sorry, (?:but )?)?i (?:can.t|cannot|.m unable to) (?:help|assist|review)\b.{0,200}"
)


class UnusableReview(Exception):
    """A review that cannot be scored. Its message says why."""


def parse_comments(review: str) -> list[ScoredComment]:
    answer = final_text("\n".join(strip_ansi(review).lstrip("\ufeff").splitlines()))
    if answer is None:
        raise UnusableReview("it is cut off while the model is still thinking")
    text = answer.strip()
    if _REFUSAL.fullmatch(text):
        raise UnusableReview("the reviewer declined to review it")
    documents = _documents(text)
    found = [*_prose(text)] if documents is None else [each for x in documents for each in _structured(x)]
    if len(found) > MOST_COMMENTS:
        raise UnusableReview(f"it makes {len(found):,} points, and the limit is {MOST_COMMENTS:,}")
    return found


def _documents(text: str) -> list[Any] | None:
    """One document, one for each line, or a list of findings with words around it."""
    fenced = re.fullmatch(r"(?s)```(?:json)?\n([\[{].*)```|[^`]{0,200}```(?:json)?\n(\[.*)```[^`]{0,200}", text)
    for parts in ([fenced[1] or fenced[2] if fenced else text], text.split("\n")):
        with suppress(ValueError, RecursionError):
            documents = [json.loads(part, parse_constant=str) for part in parts if part.strip()]
            if all(isinstance(each, list | dict) for each in documents):
                return documents
    for opening in islice(re.finditer(r"(?m)^(?:\[|(?<![\[,]\n)\{)", text), 20):
        with suppress(ValueError, RecursionError):
            if _is_review(document := json.JSONDecoder(parse_constant=str).raw_decode(text, opening.start())[0]):
                return [document]
    if re.match(r'(?:```(?:json)?\n(?![^`]*```))?\[?\s*\{\s*"\w+"\s*:', text):
        raise UnusableReview("it starts as JSON, and is cut off or not valid")
    return None


def _is_review(value: Any) -> bool:
    """And not some JSON that a review quotes."""
    if isinstance(value, dict):
        return any(isinstance(value.get(key), list) for key in ("findings", "comments", "review_comments", "issues"))
    return bool(value) and all(
        isinstance(x, dict) and x.keys() & _WORDS and x.keys() & {"body", *_PATHS} for x in value
    )


def _prose(text: str) -> Iterator[ScoredComment]:
    if text.count("\n") + text.count(". ") > _MOST_SENTENCES:
        raise UnusableReview(f"it has over {_MOST_SENTENCES:,} lines or sentences")
    for point in split_points(text):
        place = _PLACE.search(point)
        yield (
            ScoredComment(point, place[1], int(place[2]), int(place[3] or place[2])) if place else ScoredComment(point)
        )


def _structured(value: Any, depth: int = 0) -> Iterator[ScoredComment]:
    if isinstance(value, str):
        documents = _documents(value.strip()) if depth < 8 else None
        yield from _structured(documents, depth + 1) if documents else _prose(escape_surrogates(value))
    elif isinstance(value, list) and depth < 12:
        yield from (comment for each in value for comment in _structured(each, depth + 1))
    elif not isinstance(value, dict) or depth >= 12:
        raise UnusableReview("its JSON holds something other than findings")
    elif why := _unfinished(value):
        raise UnusableReview(why)
    elif (inside := _inside(value)) is not None:
        path = _first(value, _PATHS, str)  # ESLint names the file once, above its messages.
        found = (comment for each in inside for comment in _structured(each, depth + 1))
        yield from (x._replace(path=x.path or (path and escape_surrogates(path))) for x in found)
    elif value.get("standing", "live") == "live" and value.get("type") != "thinking":
        yield from _finding(value)


def _unfinished(value: dict[str, Any]) -> str:
    if value.get("verdict") == "incomplete" or value.get("withheld") is True:
        return "it says that it is incomplete"
    if value.get("finish_reason") == "length" or value.get("stop_reason") == "max_tokens":
        return "it says that it is cut off"
    is_error = value.get("is_error") is True or re.fullmatch(r"[45]\d\d|error", str(value.get("status")))
    return "it reports an error" if is_error or (value.get("error") and not value.keys() & _PATHS) else ""


def _inside(value: dict[str, Any]) -> list[Any] | None:
    """Its lists of findings, or None if it is one finding."""
    if isinstance(value.get("findings"), list) and (value["findings"] or "schema_version" in value):
        return [value["findings"]]
    is_finding = any(isinstance(_text_of(value.get(key)), str) for key in _WORDS if key != "summary")
    keys = [key for key in value if key in _LISTS or (not is_finding and _SORTED.fullmatch(key))]
    if lists := [value[key] for key in keys if isinstance(value[key], list)]:
        is_whole = is_finding and (value.keys() & _PATHS or {"title", "description"} <= value.keys())
        return None if is_whole and not any(lists) else lists
    for key in (*keys, *(() if is_finding else _WRAPPERS)):
        if isinstance(value.get(key), str | list | dict):
            return [
                [_text_of(x) for x in value[key]] if key == "content" and isinstance(value[key], list) else value[key]
            ]
    return [] if "findings" in value and value["findings"] is None else None


def _text_of(part: Any) -> Any:
    return part["text"] if isinstance(part, dict) and "text" in part else part


def _finding(given: dict[str, Any]) -> Iterator[ScoredComment]:
    given = given["extra"] | given if isinstance(given.get("extra"), dict) else given  # Semgrep's.
    said = (_text_of(given.get(key)) for key in _WORDS)
    text = escape_surrogates(
        "\n".join(dict.fromkeys(each.strip() for each in said if isinstance(each, str) and each.strip()))
    )
    if not text:
        raise UnusableReview(f"its JSON has no list of `findings`, or one of them has none of: {', '.join(_WORDS)}")
    fields = dict(reversed(list(_placing(given))))
    path, start = _first(fields, _PATHS, str), _first(fields, _STARTS, int)
    whole = ScoredComment(
        text, path and escape_surrogates(path), start, start and max(start, _first(fields, _ENDS, int) or start)
    )
    yield from (whole._replace(text=part) for part in split_points(text, is_one=True))


def _placing(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """SARIF and reviewdog nest the place."""
    value = value[0] if isinstance(value, list) and value else value
    if isinstance(value, dict) and depth < 6:
        for key, each in value.items():
            is_point = key in ("start", "end") and isinstance(each, dict)
            given = each.get("line") if is_point else each
            is_number = key in _STARTS + _ENDS and re.fullmatch(r"[0-9]{1,9}", str(given))
            yield from _placing(each, depth + 1) if key in _PLACES else [(key, int(given) if is_number else given)]


def _first(fields: dict[str, Any], keys: Sequence[str], kind: type) -> Any:
    return next((fields[key] for key in keys if type(fields.get(key)) is kind and fields[key]), None)
