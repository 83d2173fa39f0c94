"""Records to and from JSON's values. Their type annotations are the format."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec

T = TypeVar("T")
_hints = cache(get_type_hints)


def to_json(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return msgspec.to_builtins(value)
    if is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict) or hasattr(value, "_asdict"):
        return {key: to_json(each) for key, each in (value if isinstance(value, dict) else value._asdict()).items()}
    return [to_json(each) for each in value] if isinstance(value, tuple | list) else value


def from_json(kind: type[T], value: Any) -> T:
    return cast(T, _built(kind, value))


def _built(kind: Any, value: Any) -> Any:
    parts = get_args(kind)
    if get_origin(kind) is UnionType:
        return None if value is None else _built(parts[0], value)
    if get_origin(kind) is tuple:  # Of any length, and all of one type.
        return tuple(_built(parts[0], each) for each in value)
    if get_origin(kind) is dict:
        return {key: _built(parts[1], each) for key, each in value.items()}
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return msgspec.convert(value, kind)
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        hints = _hints(kind)
        return cast(Any, kind)(**{name: _built(hints[name], each) for name, each in value.items()})
    return value if kind is Any else kind(value)
