"""Hiding secrets. All text passes through `mask` before it is sent, stored, posted or printed (R14).

Whole files are masked before anything is cut or escaped, since half a secret cannot be recognised. The exits (models,
the ledger, GitHub and the terminal) mask again, which changes nothing. The patterns are our own, because detect-secrets
flags default passwords, which a reviewer must see. A hook imports this package without site-packages, so it uses only
the standard library.
"""

import json
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar, cast

from review_loop.core.masking.assignments import in_kubernetes_secrets, in_logins, named_secrets
from review_loop.core.masking.files import is_secrets_file
from review_loop.core.masking.formats import Span, in_urls_and_commands, known_secrets
from review_loop.core.masking.memory import forget_secrets, mask_api_keys, register_api_key, remember, repeated_secrets
from review_loop.core.masking.names import Suspicion, is_secret, suspicion_of
from review_loop.core.masking.placeholders import PLACEHOLDER, has_placeholder, placeholder, placeholders_of
from review_loop.core.masking.shapes import is_random
from review_loop.core.regexes import lazy_regex

__all__ = ["forget_secrets", "has_placeholder", "register_api_key"]  # Public, like the functions defined below.

T = TypeVar("T")
_MIN_LENGTH = 7  # A shorter text cannot hold a secret.
_ESCAPED_PLACEHOLDER = re.compile(r"\[(?:secret:[0-9a-f]{4,8}|key)\\?\]")  # Markdown escaping may add the backslash.
# Each secret that is not random has one of these parts: the start of a string, or a word with a digit or a symbol.
_PARTS_OF_SECRETS = (
    lazy_regex(r"""["'`](?=(\w[^"'`\n]{9}))"""),
    lazy_regex(r"\b(?=([\w-]*[A-Za-z][_-]?\d\w*|\d+[_-]?[A-Za-z]\w*|\d{7,}|\w+[!#$%&+?@^~]))"),
    lazy_regex(r"[!#$%&+?@^~]\w+"),
)
_MAY_BE_RANDOM = (lazy_regex(r"[A-Za-z0-9]{8,}|[\w+/-]{16,}"), lazy_regex(r"""(?m)["']([^\s"']{8,})["'][,;+ \\]*$"""))
_LONG_SECRET_MARKS = ("PRIVATE KEY", "Private-Lines", "kind: Secret", "curl")  # A secret may come many lines later.
# What follows one of these may be any words.
_PASSWORD_MARKS = ("passw", "passphrase", "_pass", "dbpass", "pw", "secret", "mnemonic")
_NAMING_LINES = 2  # How far above any other secret its name can be.
# A change could set its password to a commit id, a reviewer's name or a verdict. Those fields must not be masked.
_DIGEST = re.compile(r"[0-9a-f]{7,64}")
_DIGEST_FIELDS = re.compile(r"base|change_key|commit(?:s|_id)?|dossier|head|key|policy|prompt|sha|signature|version")
_NAME = re.compile(r"[\w./:-]+")
_NAME_FIELDS = re.compile(
    r"backend|by|cause|family|fate|found_by|id|kind|model|name|outcome|(?:old_)?path|role|rule|seat|severity|source|"
    r"stage|standing|state|status|stop|verdict"
)


def mask(text: str) -> str:
    """Replace each secret with its placeholder. Line numbers do not change, and masking twice changes nothing."""
    if len(text) < _MIN_LENGTH:
        return text
    text = mask_api_keys(text)
    remember_secrets_in(text)
    parts, done = [], 0
    for start, end in sorted({*_secret_spans(text), *repeated_secrets(text)}, key=lambda span: (span[0], -span[1])):
        if end > done:
            parts += [text[done:start], placeholder(text[max(start, done) : end])]
            done = end
    return "".join([*parts, text[done:]])


def remember_secrets_in(text: str, path: str = "") -> None:
    """Remember the secrets in a text. In a secrets file, such as `.env`, every random value counts as one."""
    remember(text[start:end] for start, end in _secret_spans(text))
    if path and is_secrets_file(path):
        values = re.findall(r"""(?m)(?:^|[\s=:"'])([^\s=:"']{12,}=*)["',]*\r?$""", text)
        remember(value for value in values if is_secret(value, Suspicion.WEAK))


def remember_every_line(text: str) -> None:
    """Treat each line as a secret. This is for a secrets file that should never have been stored."""
    remember(line.strip() for line in text.split("\n") if not has_placeholder(line))


@lru_cache(maxsize=256)  # Each reviewer is sent the same patches.
def _secret_spans(text: str) -> tuple[Span, ...]:
    taken = {at for found in _ESCAPED_PLACEHOLDER.finditer(text) for at in range(*found.span())}
    spans = (*known_secrets(text), *named_secrets(text), *in_logins(text), *in_kubernetes_secrets(text))
    return tuple(span for span in spans if taken.isdisjoint(range(*span))) if taken else spans


def mask_lines(lines: Sequence[str], path: str = "") -> list[str]:
    """Mask lines as one text, since a line alone may not show that it is part of a secret."""
    text = "\n".join([*lines, ""])
    remember_secrets_in(text, path)
    return mask(text).split("\n")[:-1]


def mask_excerpt(text: str, start: int, end: int, path: str) -> list[str]:
    """Mask these lines of a source file, counted from 1, as `mask_lines` would in the whole file, but sooner.

    Anything random may be part of a long key or list, so then the whole file is scanned. Any other secret is named
    just above, or where it occurs again, so only those lines are.
    """
    lines = text.split("\n", end)[:end]
    excerpt = "\n".join(lines[start - 1 :])
    has_random = any(is_random(value) for pattern in _MAY_BE_RANDOM for value in pattern.findall(excerpt))
    if has_random or is_secrets_file(path) or any(mark in text for mark in _LONG_SECRET_MARKS):
        return mask_lines(text.split("\n"), path)[start - 1 : end]
    parts = {part.lower() for pattern in _PARTS_OF_SECRETS for part in pattern.findall(excerpt)}
    far = _lines_near(text, parts.union(_PASSWORD_MARKS))
    secrets = {far[begin:stop] for begin, stop in (*named_secrets(far), *in_logins(far))}
    secrets.update(text[begin:stop] for begin, stop in in_urls_and_commands(text))
    remember(secret for secret in secrets if secret in excerpt)
    first = max(start - 1 - _NAMING_LINES, 0)
    return mask_lines(lines[first:])[start - 1 - first :]


def _lines_near(text: str, words: set[str]) -> str:
    """The lines that hold one of these lower-case words, each with the line on either side."""
    lower, spans = text.replace("\u0130", "i").lower(), set()  # The dotted capital I would become two characters.
    for word in words:
        at = lower.find(word)
        while at >= 0:
            stop = text.find("\n", at) % (len(text) + 1)
            begin = text.rfind("\n", 0, max(text.rfind("\n", 0, at), 0)) + 1
            spans.add((begin, text.find("\n", stop + 1) % (len(text) + 1)))
            at = lower.find(word, stop)
    return "\n".join(text[begin:stop] for begin, stop in sorted(spans))


def mask_diff(diff: str) -> str:
    """Mask a unified diff, keeping each line's leading `+`, `-` or space."""
    lines = diff.split("\n")
    masked = list(lines)
    for signs in ("- ", "+ "):  # Each side by itself, since a name and its value may stand on two lines.
        side = [at for at, line in enumerate(lines) if line.startswith(tuple(signs))]
        for at, text in zip(side, mask_lines([masked[at][1:] for at in side]), strict=True):
            masked[at] = lines[at][0] + text
    for at, line in enumerate(lines):
        if not line.startswith(("+", "-", " ")):  # Git ends a hunk's header with a line of the file: mask that alone.
            masked[at] = " @@ ".join(map(mask, line.split(" @@ ", 1)))
    return "\n".join(masked)


def mask_record(record: T) -> T:
    """Mask every string in a record, list or mapping. A secret that one field reveals is masked in the others too."""
    masked = _mask_value(record, "")
    return cast(T, masked if masked == record else _mask_value(masked, ""))


def _mask_value(value: Any, name: str) -> Any:
    if isinstance(value, str):
        if len(value) < _MIN_LENGTH or _is_identifier(value, name):
            return value
        suspicion = suspicion_of(name[-60:])
        if suspicion > Suspicion.WEAK and "\n" not in value and is_secret(value, suspicion):
            remember([value])
            return placeholder(value)
        return mask(value)
    if isinstance(value, Mapping):
        return {key: _mask_value(item, str(key)) for key, item in value.items()}
    if hasattr(value, "__struct_fields__"):  # A msgspec Struct. The hooks run this where msgspec is not installed.
        names = zip(value.__struct_fields__, value.__struct_encode_fields__, strict=True)
        return value.__replace__(**{field: _mask_value(getattr(value, field), key) for field, key in names})
    if hasattr(value, "_asdict"):
        return value._replace(**_mask_value(value._asdict(), ""))
    if isinstance(value, list | tuple):
        return type(value)(_mask_value(item, name) for item in value)
    return value


def _is_identifier(value: str, field: str) -> bool:
    """Whether the value is an enum, a name or a hash that review-loop itself needs to read back."""
    if isinstance(value, Enum) or (_NAME_FIELDS.fullmatch(field) and _NAME.fullmatch(value) and not is_random(value)):
        return True
    return bool(_DIGEST_FIELDS.fullmatch(field) and _DIGEST.fullmatch(value))


def mask_stored(text: str, column: str = "") -> str:
    """Mask a value for the ledger. JSON that we wrote is masked inside its strings, so that it stays valid."""
    if text.startswith(("{", "[")):
        try:
            record = json.loads(text)
            if json.dumps(record) == text:
                return json.dumps(mask_record(record))
        except (ValueError, RecursionError):
            pass
    return cast(str, _mask_value(text, column))


def restore_secrets(masked: str, original: str) -> str:
    """Put back the secrets that `original` holds, so that a mask does not look like an edit. Never show the result."""
    if not has_placeholder(masked):
        return masked
    secrets = [original[start:end] for start, end in (*_secret_spans(original), *repeated_secrets(original))]
    known = {tag: secret for secret in reversed(secrets) for tag in placeholders_of(secret)}
    restored = PLACEHOLDER.sub(lambda found: known.get(found[0], found[0]), masked)
    return "\n".join(_restore_line(line, original) for line in restored.split("\n"))


def _restore_line(line: str, original: str) -> str:
    """Restore a secret that was learned from another file, by matching the rest of its line in `original`."""
    if (wanted := PLACEHOLDER.findall(line)) and len(wanted) <= 3:
        rest = PLACEHOLDER.split(line)
        if all(part in original for part in rest):
            pattern = r"(\S{1,500})".join(map(re.escape, rest))
            for found in re.finditer(rf"(?m)^{pattern}(?=\r?$)", original):
                if all(tag in placeholders_of(secret) for tag, secret in zip(wanted, found.groups(), strict=True)):
                    return found[0]
    return line
