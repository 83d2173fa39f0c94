"""Checking a request against an SDK's own types. Unlike the SDKs, it refuses a key that they do not declare."""

import collections.abc
import functools
import types
import typing

import typing_extensions


@functools.cache
def _hints(kind):
    return typing.get_type_hints(kind, include_extras=True)


def faults(value, kind, where="body"):
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return faults(value, parts[0], where)
    if isinstance(kind, typing_extensions.TypeAliasType):
        return faults(value, kind.__value__, where)
    if origin in (typing.Union, types.UnionType):
        return min((faults(value, each, where) for each in parts), key=len)
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        hints = _hints(kind)
        missing = [
            key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required and key not in value
        ]
        found = [f"{where} lacks {key}" for key in missing] + [
            f"{where} has {key}" for key in value if key not in hints
        ]
        return found + [x for key in value.keys() & hints for x in faults(value[key], hints[key], f"{where}.{key}")]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence) and isinstance(value, list):
        return [fault for index, each in enumerate(value) for fault in faults(each, parts[0], f"{where}[{index}]")]
    if origin is typing.Literal:
        fits = value in parts
    else:
        plain = {dict: dict, collections.abc.Mapping: dict}.get(origin, kind)
        fits = plain in (object, typing.Any) or (
            plain in (str, int, bool, dict, types.NoneType) and type(value) is plain
        )
    return [] if fits else [f"{where} is not {kind}"]
