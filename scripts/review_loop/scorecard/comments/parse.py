"""Splitting a review into comments. It may be prose, or the JSON of a linter, a forge, a model's API or our own."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from review_loop.core.lines import find_locations
from review_loop.core.models.answers import MalformedAnswer, final_json, final_text
from review_loop.core.text import escape_surrogates, strip_ansi
from review_loop.scorecard.comments.prose import split_finding, split_points

_MAX_COMMENTS = 2000
_MAX_SENTENCES = 30_000
_MAX_JSON_DEPTH = 12
_LIST_KEYS = ("findings", "comments", "review_comments", "diagnostics", "results", "issues", "review", "runs")
_SEVERITY_KEY = r"(?i)(?:blocker|critical|bug|major|minor|improvement|suggestion|nit|nitpick|problem|warning)s?"
_WRAPPER_KEYS = ("review", "result", "response", "choices", "message", "messages", "content")  # Of APIs and agents.
_TEXT_KEYS = (
    "title", "summary", "body", "text", "comment", "message", "description", "explanation",
    "issue", "problem", "finding",
)  # fmt: skip
_PATH_KEYS = ("path", "file", "filename", "file_path", "filePath", "absolute_file_path", "uri")
_START_KEYS = ("start", "start_line", "startLine", "line", "line_number", "row")
_END_KEYS = ("end", "end_line", "endLine", "line")
_LOCATION_KEYS = (
    "location", "locations", "physicalLocation", "artifactLocation", "region", "range", "code_location", "line_range",
)  # fmt: skip
_REFUSAL = r"(?i)(?:(?:i.m )?sorry, (?:but )?)?i (?:can.t|cannot|.m unable to) (?:help|assist|review)\b.{0,200}"


class UnusableReview(Exception):
    """A review that cannot be scored. Its message says why."""


class ScoredComment(NamedTuple):
    text: str
    path: str | None = None
    start: int | None = None
    end: int | None = None


def parse_comments(review: str) -> list[ScoredComment]:
    answer = final_text("\n".join(strip_ansi(review).lstrip("\ufeff").splitlines()))
    if answer is None:
        raise UnusableReview("it is cut off while the model is still thinking")
    text = answer.strip()
    if re.fullmatch(_REFUSAL, text):
        raise UnusableReview("the reviewer declined to review it")
    documents = _json_documents(text)
    comments = list(_from_prose(text)) if documents is None else [c for each in documents for c in _from_json(each)]
    if len(comments) > _MAX_COMMENTS:
        raise UnusableReview(f"it makes {len(comments):,} points, and the limit is {_MAX_COMMENTS:,}")
    return comments


def _json_documents(text: str) -> list[Any] | None:
    """Parse the text as JSON, JSON Lines, or a list of findings amid prose. Return None if it is only prose."""
    fenced = re.fullmatch(r"(?s)```(?:json)?\n([\[{].*)```|[^`]{0,200}```(?:json)?\n(\[.*)```[^`]{0,200}", text)
    for parts in ([fenced[1] or fenced[2] if fenced else text], text.split("\n")):
        with suppress(ValueError, RecursionError):
            documents = [json.loads(part, parse_constant=str) for part in parts if part.strip()]
            if all(isinstance(document, list | dict) for document in documents):
                return documents
    with suppress(MalformedAnswer):
        spans = final_json(text, _looks_like_findings, lists=True)
        if spans and text[: spans[0].start][-1:] in ("", "\n"):  # Indented or inline JSON is only a quotation.
            return [span.value for span in spans]
    if re.match(r'(?:```(?:json)?\n(?![^`]*```))?\[?\s*\{\s*"\w+"\s*:', text):
        raise UnusableReview("it starts as JSON, and is cut off or not valid")
    return None


def _looks_like_findings(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(value.get(key), list) for key in ("findings", "comments", "review_comments", "issues"))
    keys = [each.keys() if isinstance(each, dict) else set() for each in value]
    return all(each & set(_TEXT_KEYS) and each & {"body", *_PATH_KEYS} for each in keys)


def _from_prose(text: str) -> Iterator[ScoredComment]:
    if text.count("\n") + text.count(". ") > _MAX_SENTENCES:
        raise UnusableReview(f"it has over {_MAX_SENTENCES:,} lines or sentences")
    for point in split_points(text):
        location = next(find_locations(point), None)
        yield ScoredComment(point, location.path, location.start, location.end) if location else ScoredComment(point)


def _from_json(value: Any, depth: int = 0) -> Iterator[ScoredComment]:
    if isinstance(value, str):  # An API's reply holds the review as text, which may be JSON again.
        documents = _json_documents(value.strip()) if depth < 8 else None
        yield from _from_json(documents, depth + 1) if documents else _from_prose(escape_surrogates(value))
    elif not isinstance(value, list | dict) or depth >= _MAX_JSON_DEPTH:
        raise UnusableReview("its JSON holds something other than findings")
    elif isinstance(value, list):
        yield from (comment for each in value for comment in _from_json(each, depth + 1))
    elif reason := _why_unfinished(value):
        raise UnusableReview(reason)
    elif (children := _nested_findings(value)) is not None:
        path = _first_value(value, _PATH_KEYS, str)  # ESLint names the file once, above its messages.
        comments = (comment for child in children for comment in _from_json(child, depth + 1))
        yield from (comment._replace(path=comment.path or (path and escape_surrogates(path))) for comment in comments)
    elif value.get("standing", "live") == "live" and value.get("type") != "thinking":
        yield from _from_finding(value)


def _why_unfinished(value: dict[str, Any]) -> str:
    if value.get("verdict") == "incomplete" or value.get("withheld") is True:
        return "it says that it is incomplete"
    if value.get("finish_reason") == "length" or value.get("stop_reason") == "max_tokens":
        return "it says that it is cut off"
    is_error = value.get("is_error") is True or re.fullmatch(r"[45]\d\d|error", str(value.get("status")))
    return "it reports an error" if is_error or (value.get("error") and not value.keys() & _PATH_KEYS) else ""


def _nested_findings(value: dict[str, Any]) -> list[Any] | None:
    """Return the values in this object that hold its findings, or None if it is itself one finding."""
    if isinstance(value.get("findings"), list) and (value["findings"] or "schema_version" in value):
        return [value["findings"]]
    has_text = any(isinstance(_text_of(value.get(key)), str) for key in _TEXT_KEYS if key != "summary")
    keys = [key for key in value if key in _LIST_KEYS or (not has_text and re.fullmatch(_SEVERITY_KEY, key))]
    if lists := [value[key] for key in keys if isinstance(value[key], list)]:
        is_finding = has_text and (value.keys() & _PATH_KEYS or {"title", "description"} <= value.keys())
        return None if is_finding and not any(lists) else lists
    for key in keys if has_text else (*keys, *_WRAPPER_KEYS):
        if key == "content" and isinstance(value.get(key), list):
            return [list(map(_text_of, value[key]))]
        if isinstance(value.get(key), str | list | dict):
            return [value[key]]
    return [] if "findings" in value and value["findings"] is None else None


def _from_finding(finding: dict[str, Any]) -> list[ScoredComment]:
    if isinstance(finding.get("extra"), dict):  # Semgrep puts its message there.
        finding = finding["extra"] | finding
    texts = (text.strip() for key in _TEXT_KEYS if isinstance(text := _text_of(finding.get(key)), str))
    if not (whole := escape_surrogates("\n".join(dict.fromkeys(filter(None, texts))))):
        raise UnusableReview(f"its JSON has no list of `findings`, or one of them has none of: {', '.join(_TEXT_KEYS)}")
    fields = dict(reversed(list(_flatten_location(finding))))  # The first value of each key wins.
    path, start = _first_value(fields, _PATH_KEYS, str), _first_value(fields, _START_KEYS, int)
    end = start and max(start, _first_value(fields, _END_KEYS, int) or start)
    return [ScoredComment(part, path and escape_surrogates(path), start, end) for part in split_finding(whole)]


def _flatten_location(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield an object's fields, including those of the locations that SARIF and reviewdog nest in it."""
    value = value[0] if isinstance(value, list) and value else value
    for key, field in value.items() if isinstance(value, dict) and depth < 6 else ():
        if key in _LOCATION_KEYS:
            yield from _flatten_location(field, depth + 1)
            continue
        scalar = field.get("line") if key in ("start", "end") and isinstance(field, dict) else field
        digits = key in _START_KEYS + _END_KEYS and re.fullmatch(r"[0-9]{1,9}", str(scalar))
        yield key, int(digits[0]) if digits else scalar


def _text_of(part: Any) -> Any:
    return part["text"] if isinstance(part, dict) and "text" in part else part


def _first_value(fields: dict[str, Any], keys: Sequence[str], kind: type) -> Any:
    return next((fields[key] for key in keys if type(fields.get(key)) is kind and fields[key]), None)
