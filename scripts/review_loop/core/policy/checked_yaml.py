"""YAML checked against one of our schemas, with errors that give the line."""

import difflib
import json
import unicodedata
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import getitem
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.core.text import shorten

_MAX_DEPTH = 20
_MAX_VALUES = 100_000
_TYPES = {
    "object": "keys and values",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}
_HINTS = {
    "@": 'put quotes around handles, as in "@dana"',
    "*": 'put quotes around patterns, as in "**/*.sql"',
    "!": 'put quotes around patterns, as in "!docs/"',
    "\t": "indent with spaces, not tabs",
    "`": "remove the code fence or backticks",
    "\\": "use / in paths, or single quotes around a backslash",
}


def load_checked(text: str, name: str, schema: str) -> dict[str, Any]:
    # Text copied from a web page brings no-break spaces, which YAML would read as part of a key.
    root, data = load_yaml(text.replace("\xa0", " "), name)
    rules = json.loads((pack_folder("schemas") / f"{schema}.schema.json").read_bytes())
    errors = [error for error in Draft202012Validator(rules).iter_errors(data) if not _correct_case(error, data)]
    if errors:
        # A misspelt key also leaves the right one missing. The misspelling is the cause.
        first = min(errors, key=lambda error: (not _unknown_key(error), _line(root, error)))
        fault, fix = _explain(first)
        raise Failure(f"{name}, line {_line(root, first)}: {fault}.", fix)
    return dict(data)


def _correct_case(error: ValidationError, data: Any) -> bool:
    """Correct a value such as `level: High`, which can only mean one thing. Return whether it was one."""
    choices: Any = error.validator_value
    if error.validator != "enum" or not isinstance(error.instance, str) or error.instance.lower() not in choices:
        return False
    *parents, last = error.absolute_path
    reduce(getitem, parents, data)[last] = error.instance.lower()
    return True


def load_yaml(text: str, name: str, *, strict_keys: bool = True) -> tuple[yaml.Node | None, Any]:
    try:
        _check_depth(text, name)
        root = yaml.compose(text, yaml.CSafeLoader)
        for seen, node in enumerate(_walk(root)):
            if seen > _MAX_VALUES:
                raise Failure(f"{name} holds over {_MAX_VALUES:,} values.", "make it smaller, or remove its aliases")
            if strict_keys:
                _check_keys(node, name)
        data = yaml.load(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        source = "".join(text.splitlines()[line - 1 : line])
        at = source[error.problem_mark.column :][:1] if error.problem_mark else ""
        hints = (_HINTS[sign] for sign in (at, *_HINTS) if sign in _HINTS and sign in source)
        fix = next(hints, "correct that line")
        raise Failure(f"{name}, line {line}: not valid YAML ({error.problem}).", fix) from None
    except (yaml.YAMLError, ValueError) as error:
        fault = f"{name} is not valid YAML ({shorten(str(error), 100)})."
        raise Failure(fault, "correct it, and save it as UTF-8") from None
    return root, {} if data is None else data


def _check_depth(text: str, name: str) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH:
            raise Failure(f"{name} nests deeper than {_MAX_DEPTH} levels.", "flatten it")


def _walk(root: yaml.Node | None) -> Iterator[yaml.Node]:
    pending = [root] if root else []
    while pending:
        yield (node := pending.pop())
        if isinstance(node, yaml.MappingNode):
            pending += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value


def _check_keys(node: yaml.Node, name: str) -> None:
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        word, line = str(key.value), key.start_mark.line + 1
        if word in seen:  # YAML would keep the last and silently drop the first.
            raise Failure(f"{name}, line {line}: `{word}` is given twice.", "merge the two")
        if key.tag not in ("tag:yaml.org,2002:str", "tag:yaml.org,2002:merge"):
            fault = f"{name}, line {line}: the key `{shorten(word, 40)}` is not read as text."
            raise Failure(fault, "put quotes around it")
        seen.add(word)


def _unknown_key(error: ValidationError) -> list[str]:
    value: Any = error.instance
    rules: Any = error.schema
    is_unknown = error.validator == "additionalProperties"
    return [key for key in value if key not in rules["properties"]][:1] if is_unknown else []


def _explain(error: ValidationError) -> tuple[str, str]:
    """Return the fault and its fix."""
    value: Any = error.instance
    rules: Any = error.schema
    path = list(error.absolute_path)
    what = next((f"`{part}`" for part in reversed(path) if isinstance(part, str)), "the file")
    what = f"an entry of {what}" if path and isinstance(path[-1], int) else what
    given = "empty" if value in (None, "", []) else shorten(repr(value), 50)
    example = f"write it like: {json.dumps(rules['examples'][0])}" if "examples" in rules else "correct it"
    for key in _unknown_key(error):
        return f"unknown key `{key}`", _suggest(key, rules["properties"])
    if error.validator == "required":
        return f"{what} has no `{next(key for key in rules['required'] if key not in value)}`", example
    if error.validator == "type":
        types = [rules["type"]] if isinstance(rules["type"], str) else rules["type"]
        return f"{what} is {given}, but must be {' or '.join(map(_TYPES.__getitem__, types))}", example
    return f"{what} cannot be {given}", _suggest(str(value), rules["enum"]) if error.validator == "enum" else example


def _suggest(typed: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(unicodedata.normalize("NFKC", typed).lower(), known, 1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(known)}"


def _line(node: yaml.Node | None, error: ValidationError) -> int:
    line = node.start_mark.line if node else 0
    for part in (*error.absolute_path, *_unknown_key(error)):
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            marker = node = node.value[part]
        elif isinstance(node, yaml.MappingNode):
            marker, node = next(((key, value) for key, value in node.value if key.value == part), (node, None))
        else:
            break
        line = marker.start_mark.line
    return line + 1
