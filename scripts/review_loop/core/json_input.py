"""Reading JSON that a person or a model wrote, and checking it against one of our input schemas."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from review_loop.core.errors import Failure
from review_loop.core.resources import pack_folder
from review_loop.core.text import decode, shorten


def read_json(data: bytes, name: str, fix: str, *, unique_keys: bool = False) -> Any:
    """Parse JSON, which may be inside a Markdown code fence. `name` and `fix` go into the error message."""

    def refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1:  # JSON would keep the last and silently drop the others.
                raise Failure(f"{name} gives `{shorten(key, 60)}` twice in one object.", "give each key once")
        return dict(pairs)

    text = decode(data, name).strip()
    fenced = re.fullmatch(r"```\w*\s(.*)```", text, re.DOTALL)
    try:
        hook = refuse_duplicate_keys if unique_keys else None
        document = json.loads(fenced[1] if fenced else text, parse_constant=str, object_pairs_hook=hook)
        json.dumps(document, ensure_ascii=False).encode()  # Raises on a lone surrogate, which JSON allows.
    except (ValueError, RecursionError) as error:
        raise Failure(f"{name} is not JSON: {shorten(str(error), 100)}.", fix) from None
    return document


def schema_errors(document: object, schema: str, name: str) -> list[str]:
    errors = _validator(schema).iter_errors(document)
    return [f"{error.json_path.lstrip('$.') or name}: {_shorten_middle(error.message)}" for error in errors]


def unknown_keys(document: object, schema: str) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the path of each key that the schema forbids, the key, and the keys that are allowed there."""
    for error in _validator(schema).iter_errors(document):
        if error.validator == "additionalProperties":
            known = list(error.schema["properties"])
            yield from ((error.json_path.lstrip("$."), key, known) for key in error.instance if key not in known)


@cache  # The panel validates each finding separately.
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads((pack_folder("schemas") / f"{schema}.schema.json").read_bytes()))


def _shorten_middle(message: str) -> str:
    """Cut the middle of jsonschema's message, which starts with the whole value and ends with what is wrong."""
    return message if len(message) <= 160 else f"{message[:40]} ... {message[-110:]}"
