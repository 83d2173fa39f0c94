"""JSON from outside, checked against one of our schemas."""

import json
import re
from functools import cache
from typing import Any

from review_loop.errors import Failure
from review_loop.resources import pack_folder
from review_loop.text import decode, shorten


def read_json(data: bytes, name: str, fix: str) -> Any:
    text = decode(data, name).strip()
    fenced = re.fullmatch(r"```\w*\s(.*)```", text, re.DOTALL)
    try:
        document = json.loads(fenced[1] if fenced else text, parse_constant=str)
        json.dumps(document, ensure_ascii=False).encode()  # JSON can spell half a character.
    except (ValueError, RecursionError) as error:
        raise Failure(f"{name} is not JSON: {shorten(str(error), 100)}.", fix) from None
    return document


def schema_faults(document: object, schema: str, name: str) -> list[str]:
    errors = _validator(schema).iter_errors(document)
    return [f"{each.json_path.lstrip('$.') or name}: {_said(each.message)}" for each in errors]


@cache  # The panel checks each finding by itself.
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads((pack_folder("schemas") / f"{schema}.schema.json").read_bytes()))


def _said(message: str) -> str:
    """The library starts with the whole value, and ends with what is wrong with it."""
    return message if len(message) <= 160 else f"{message[:40]} ... {message[-110:]}"
