"""Guess from names whether code validates, reports a failure, logs, or controls access.

The phrases are looked up in sets, since compiling them as patterns would cost more than all their uses.
"""

import re
from functools import lru_cache
from itertools import chain, pairwise, product


def _phrases(*patterns: str) -> frozenset[str]:
    """In a pattern, `a|b c` stands for "a c" and "b c"."""
    choices = ([part.split("|") for part in pattern.split()] for pattern in patterns)
    return frozenset(" ".join(chosen) for choice in choices for chosen in product(*choice))


_ACCESS = _phrases(
    "permission|permissions|csrf|xsrf|superuser|acl|hmac|forbidden|secured|checkpw",
    "authorize|authorized|authorization|authorise|authorised|authorisation|unauthorized|unauthorised",
    "authenticate|authenticated|authentication|unauthenticated",
    "has|check|require|requires perm|perms",
    "is admin|staff|owner|anonymous",
    "admin required|only",
    "logged|signed in",
    "require|requires|required|check|ensure|verify|with|has|must|needs auth|login|admin|owner|ownership|access|jwt",
    "has|require|requires role|roles|authority",
    "has|require|requires any role|roles|authority",
    "login|auth|jwt|role|roles|member|token required",
    "roles allowed",
    "auth middleware|guard|check",
    "jwt|role|roles guard",
    "jwt verify",
    "user role|roles|can|admin",
    "user passes test",
    "access denied",
    "can|may access|edit|view|delete|manage|approve|refund",
    "verify|check|validate|valid signature|password|jwt",
    "verify|check|validate|valid webhook|request|user|hmac signature|password",
    "verify|check|validate|valid api key",
    "verify token",
    "verify id|access|auth|session|bearer|refresh token",
    "signature|password valid|matches",
    "bad signature",
    "compare digest|hash",
    "timing safe equal",
    "constant time compare|eq",
)
_COMMON = _phrases("check|require|requires|required|compare|validate|verify|valid|ensure|with|must|needs|user|key")
_ACCESS_HINTS = {max(phrase.split(), key=lambda word: (word not in _COMMON, len(word), word)) for phrase in _ACCESS}
_ACCESS_HINTS |= {"401", "403", "signin", "admin", "owner", "staff", "login"}
_FAILURE_PHRASES = _phrases(
    "err|error|errors|errorf|forbidden|unauthorized|unauthorised|deny|denied|reject|redirect|abort", "bad request"
) | {str(status) for status in range(400, 600)}
_CHECK_VERBS = _phrases("validate|validates|validator|verify|ensure|check|assert|sanitize|invariant|must")
_CHECKS = _phrases(
    "escape|valid|validated", "escape html", "raise|error for status", "full clean", "not null|blank|empty"
)
_LOGGING_WORDS = _phrases("print|printf|println|log|logger|logging|console|warn|debug|trace|metrics")
_ROLE_NAMES = ('"admin"', '"superuser"', '"staff"', '"owner"')


@lru_cache(maxsize=4096)
def words(code: str) -> str:
    """`user.isAdmin` as "user is admin"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", code[:400])).lower()


def _has_phrase(code: str, phrases: frozenset[str]) -> bool:
    split = words(code).split()
    pairs, triples = pairwise(split), zip(split, split[1:], split[2:], strict=False)
    return not phrases.isdisjoint(chain(split, map(" ".join, pairs), map(" ".join, triples)))


def may_concern_access(code: str) -> bool:
    """Cheap filter for any amount of code: if this is false, so are the slower access tests below."""
    lowered = code.lower()
    return any(hint in lowered for hint in _ACCESS_HINTS)


def names_access(code: str) -> bool:
    return _has_phrase(code, _ACCESS)


def checks_access(condition: str) -> bool:
    plain = condition[:400].lower().replace("'", '"')
    if "owner" in plain and "user" in plain and "==" in plain:
        return True
    is_admin = ".admin" in plain and bool(re.search(r"\.admin\b(?!\.)", plain))
    return is_admin or any(role in plain for role in _ROLE_NAMES) or names_access(condition)


def denies_access(refusal: str) -> bool:
    """Whether a raise or return denies access. Quoted messages are ignored, except paths such as "/login"."""
    unquoted = re.sub(r""""[^"/]*+"|'[^'/]*+'""", "", refusal[:400])
    return not {"401", "403", "login", "signin"}.isdisjoint(words(unquoted).split()) or names_access(unquoted)


def reports_failure(code: str) -> bool:
    return _has_phrase(code, _FAILURE_PHRASES)


def is_check_name(name: str) -> bool:
    verb, _, rest = words(name).partition(" ")
    if verb in _CHECK_VERBS:
        return not rest.startswith(("output", "call", "box"))
    return words(name) in _CHECKS or (verb in ("require", "requires") and bool(rest))


def only_logs(callee: str) -> bool:
    return not _LOGGING_WORDS.isdisjoint(words(callee).split())


def identifiers(code: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*+", code)
