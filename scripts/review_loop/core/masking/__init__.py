"""The one door for secrets. Text passes through `mask` before it is sent, stored or printed, and before it is cut."""

import json
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar, cast

from review_loop.core.masking.assignments import named_secrets
from review_loop.core.masking.files import is_secrets_file
from review_loop.core.masking.formats import Span, known_secrets
from review_loop.core.masking.memory import forget_secrets, mask_api_keys, register_api_key, remember, repeated_secrets
from review_loop.core.masking.names import Suspicion, is_secret, suspicion_of
from review_loop.core.masking.nearby import in_kubernetes_secrets, in_logins
from review_loop.core.masking.placeholders import PLACEHOLDER, has_placeholder, placeholder, placeholders_of
from review_loop.core.masking.shapes import is_random

__all__ = [
    "forget_secrets",
    "has_placeholder",
    "mask",
    "mask_diff",
    "mask_lines",
    "mask_record",
    "mask_stored",
    "register_api_key",
    "remember_every_line",
    "remember_secrets_in",
    "restore_secrets",
]

T = TypeVar("T")
_SHORTEST = 7  # Characters of a text that can hold a secret.
_ESCAPED_PLACEHOLDER = re.compile(r"\[(?:secret:[0-9a-f]{4,8}|key)\\?\]")  # As Markdown may have it.
# A change could name a commit, a reviewer or a verdict as its password. Fields that hold those must stay usable.
_DIGEST = re.compile(r"[0-9a-f]{7,64}")
_DIGEST_FIELDS = re.compile(r"base|change_key|commit(?:s|_id)?|dossier|head|key|policy|prompt|sha|signature|version")
_NAME = re.compile(r"[\w./:-]+")
_NAME_FIELDS = re.compile(
    r"backend|by|cause|family|fate|found_by|id|kind|model|name|outcome|(?:old_)?path|role|rule|seat|severity|source|"
    r"stage|standing|state|status|stop|verdict"
)


def mask(text: str) -> str:
    """Each secret gives way to its placeholder. Lines keep their numbers, and masking twice changes nothing."""
    if len(text) < _SHORTEST:
        return text
    text = mask_api_keys(text)
    remember_secrets_in(text)
    parts, done = [], 0
    for start, end in sorted({*_secrets(text), *repeated_secrets(text)}, key=lambda span: (span[0], -span[1])):
        if end > done:
            parts += [text[done:start], placeholder(text[max(start, done) : end])]
            done = end
    return "".join([*parts, text[done:]])


def remember_secrets_in(text: str, path: str = "") -> None:
    """Remember the secrets in a text. In a file that exists to hold secrets, any random value is one."""
    remember(text[start:end] for start, end in _secrets(text))
    if is_secrets_file(path):
        values = re.findall(r"""(?m)(?:^|[\s=:"'])([^\s=:"']{12,}=*)["',]*\r?$""", text)
        remember(value for value in values if is_secret(value, Suspicion.WEAK))


def remember_every_line(text: str) -> None:
    """For a file that should never have been stored: each of its lines is a secret."""
    remember(line.strip() for line in text.split("\n") if not has_placeholder(line))


@lru_cache(maxsize=256)  # Each reviewer is sent the same patches.
def _secrets(text: str) -> tuple[Span, ...]:
    taken = {at for found in _ESCAPED_PLACEHOLDER.finditer(text) for at in range(*found.span())}
    spans = (*known_secrets(text), *named_secrets(text), *in_logins(text), *in_kubernetes_secrets(text))
    return tuple(span for span in spans if taken.isdisjoint(range(*span))) if taken else spans


def mask_lines(lines: Sequence[str], path: str = "") -> list[str]:
    """Together, since a line alone may not show that it is part of a secret."""
    text = "\n".join([*lines, ""])
    remember_secrets_in(text, path)
    return mask(text).split("\n")[:-1]


def mask_diff(diff: str) -> str:
    """A unified diff stays one: no line loses its sign."""
    lines = diff.split("\n")
    masked = list(lines)
    for signs in ("- ", "+ "):  # Each side by itself, since a name and its value may stand on two lines.
        side = [at for at, line in enumerate(lines) if line.startswith(tuple(signs))]
        for at, text in zip(side, mask_lines([masked[at][1:] for at in side]), strict=True):
            masked[at] = lines[at][0] + text
    return "\n".join(line if line.startswith(("+", "-", " ")) else _masked_header(line) for line in masked)


def _masked_header(line: str) -> str:
    """Git ends a hunk's header with a line of the file."""
    numbers, mark, heading = line.partition(" @@ ")
    return mask(numbers) + mark + mask(heading)


def mask_record(record: T) -> T:
    """Every text in a record, a list or a mapping. A secret that one field gives away is masked in the others."""
    masked = _masked(record, "")
    return cast(T, masked if masked == record else _masked(masked, ""))


def _masked(value: Any, name: str) -> Any:
    if isinstance(value, str):
        if len(value) < _SHORTEST or _is_ours(value, name):
            return value
        suspicion = suspicion_of(name[-60:])
        if suspicion > Suspicion.WEAK and "\n" not in value and is_secret(value, suspicion):
            remember([value])
            return placeholder(value)
        return mask(value)
    if isinstance(value, Mapping):
        return {key: _masked(each, str(key)) for key, each in value.items()}
    if hasattr(value, "__struct_fields__"):  # A msgspec Struct. The hooks run this where msgspec is not installed.
        names = zip(value.__struct_fields__, value.__struct_encode_fields__, strict=True)
        return value.__replace__(**{field: _masked(getattr(value, field), key) for field, key in names})
    if hasattr(value, "_asdict"):
        return value._replace(**_masked(value._asdict(), ""))
    if isinstance(value, list | tuple):
        return type(value)(_masked(each, name) for each in value)
    return value


def _is_ours(value: str, field: str) -> bool:
    if isinstance(value, Enum) or (_NAME_FIELDS.fullmatch(field) and _NAME.fullmatch(value) and not is_random(value)):
        return True
    return bool(_DIGEST_FIELDS.fullmatch(field) and _DIGEST.fullmatch(value))


def mask_stored(text: str, column: str = "") -> str:
    """For a value in the ledger. JSON that we wrote is masked inside its strings, so that it stays JSON."""
    if text.startswith(("{", "[")):
        try:
            record = json.loads(text)
            if json.dumps(record) == text:
                return json.dumps(mask_record(record))
        except (ValueError, RecursionError):
            pass
    return cast(str, _masked(text, column))


def restore_secrets(masked: str, original: str) -> str:
    """Put back the secrets that `original` holds too, so that the two can be compared. Never show the result."""
    if not has_placeholder(masked):
        return masked
    secrets = [original[start:end] for start, end in (*_secrets(original), *repeated_secrets(original))]
    known = {mark: secret for secret in reversed(secrets) for mark in placeholders_of(secret)}
    restored = PLACEHOLDER.sub(lambda found: known.get(found[0], found[0]), masked)
    return "\n".join(_restored_line(line, original) for line in restored.split("\n"))


def _restored_line(line: str, original: str) -> str:
    """A secret that was known from another file is found by the rest of its line."""
    if (wanted := PLACEHOLDER.findall(line)) and len(wanted) <= 3:
        rest = PLACEHOLDER.split(line)
        if all(part in original for part in rest):
            pattern = r"(\S{1,500})".join(map(re.escape, rest))
            for found in re.finditer(rf"(?m)^{pattern}(?=\r?$)", original):
                if all(mark in placeholders_of(secret) for mark, secret in zip(wanted, found.groups(), strict=True)):
                    return found[0]
    return line
