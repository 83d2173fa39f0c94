"""Records as JSON files. Their type annotations are the format."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

from review_loop.errors import Failure
from review_loop.git.state import write_whole

T = TypeVar("T")
_VERSION = 1


def save(file: Path, record: object) -> None:
    write_whole(file, json.dumps({"version": _VERSION, "record": plain(record)}))


def load(file: Path, kind: type[T]) -> T | None:
    """None if there is no such file."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] == _VERSION:
            return cast(T, _built(kind, stored["record"]))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise Failure(f"{file} is damaged, or from another version.", "start again with `review-loop spec start`")


def plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict) or hasattr(value, "_asdict"):
        return {key: plain(each) for key, each in (value if isinstance(value, dict) else value._asdict()).items()}
    return [plain(each) for each in value] if isinstance(value, tuple | list) else value


def _built(kind: Any, value: Any) -> Any:
    parts = get_args(kind)
    if get_origin(kind) is UnionType:
        return None if value is None else _built(parts[0], value)
    if get_origin(kind) is tuple:
        return tuple(_built(parts[0], each) for each in value)
    if get_origin(kind) is dict:
        return {key: _built(parts[1], each) for key, each in value.items()}
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = get_type_hints(kind)
        return cast(Any, kind)(**{name: _built(hints[name], each) for name, each in value.items()})
    return kind(value)
