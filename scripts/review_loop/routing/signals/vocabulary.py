"""What names say about code: that it checks something, refuses, or decides who may do what."""

import re
from functools import lru_cache

_ACCESS = (
    r"\b(?:permissions?|(?:has|check|requires?) perms?|(?:un)?authori[sz](?:e|ed|ation)|(?:un)?authenticat(?:e|ed|ion)"
    r"|[cx]srf|superuser|is (?:admin|staff|owner|anonymous)|admin (?:required|only)|logged in|signed in|acl|hmac"
    r"|(?:requires?|required|check|ensure|verify|with|has|must|needs) (?:auth|login|admin|owner|ownership|access|jwt)"
    r"|(?:has|requires?)(?: any)? (?:roles?|authority)|(?:login|auth|jwt|roles?|member|token) required|roles allowed"
    r"|auth (?:middleware|guard|check)|(?:jwt|roles?) guard|user (?:roles?|can|admin|passes test)"
    r"|access denied|forbidden"
    r"|can (?:access|edit|view|delete|manage|approve|refund)|may (?:access|edit|view|delete|manage|approve|refund)"
    r"|(?:verify|check|validate|valid) (?:\w+ )?(?:signature|password|jwt|api key)|verify (?:\w+ )?token"
    r"|(?:signature|password) (?:valid|matches)|bad signature|jwt verify|secured"
    r"|compare digest|timing safe equal|constant time (?:compare|eq)|compare hash and password|checkpw)\b"
)
_ACCESS_TEST = (
    r"""(?i)["'](?:admin|superuser|staff|owner)["']|\.admin\b|owner.{0,40}==.{0,40}user|user.{0,40}==.{0,40}owner"""
)
_FAILURE = (
    r"\b(?:err|errors?|errorf|[45]\d\d|forbidden|unauthori[sz]ed|deny|denied|reject|redirect|abort|bad request)\b"
)
_CHECK = (
    r"(?:validate|validates|validator|verify|ensure|check|assert|sanitize|invariant|must)\b(?! (?:output|call|box))"
    r"|requires? \w|escape(?: html)?$|raise for status$|error for status$|full clean$"
    r"|(?:valid|validated|not (?:null|blank|empty))$"
)


@lru_cache(maxsize=4096)
def words(code: str) -> str:
    """`user.isAdmin` as "user is admin"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", code[:400])).lower()


def names_access(code: str) -> bool:
    return bool(re.search(_ACCESS, words(code)))


def tests_access(condition: str) -> bool:
    return names_access(condition) or bool(re.search(_ACCESS_TEST, condition))


def denies_access(refusal: str) -> bool:
    """A mere mention in a message does not count; a path such as "/login" does."""
    unquoted = re.sub(r""""[^"/]*+"|'[^'/]*+'""", "", refusal[:400])
    return bool(re.search(r"\b(?:40[13]|login|signin)\b", words(unquoted))) or names_access(unquoted)


def reports_failure(code: str) -> bool:
    return bool(re.search(_FAILURE, words(code)))


def names_check(name: str) -> bool:
    return bool(re.match(_CHECK, words(name)))


def only_logs(callee: str) -> bool:
    return bool(re.search(r"\b(?:print\w*|log|logger|logging|console|warn|debug|trace|metrics)\b", words(callee)))


def identifiers(code: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*+", code)
