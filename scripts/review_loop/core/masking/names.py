"""How strongly a name such as `DB_PASSWORD` suggests a secret, and whether a value under that name is one."""

import re
from enum import IntEnum
from functools import lru_cache

from review_loop.core.masking.shapes import COMMANDS, is_random, must_stay_readable, words_of
from review_loop.core.regexes import lazy_regex


class Suspicion(IntEnum):
    """How strongly a name suggests a secret. The higher it is, the more kinds of value count as one."""

    NONE = 0
    WEAK = 1  # Only a long, random value is a secret.
    TOKEN = 2  # Also one that mixes letters with digits or symbols.
    PASSWORD = 3  # Also plain words.


_QUALIFIER = lazy_regex(
    r"\d+|b|v|base|hex|value|str|string|text|data|bytes|plain|prod|production|staging|dev|test|live|old|new|"
    r"confirm|confirmation|default|fallback"
)
_PASSWORD = lazy_regex(r".*(?:password|passwd|passphrase|secret)|(?:db|store|key|require)?pass|pwd?|mnemonic")
_TOKEN = lazy_regex(
    r".*(?:token|apikey|secretkey|accesskey)|credentials?|creds|auth|authorization|bearer|psk|salt|pepper|pat|"
    r"passcode|secrets|passwords|tokens"
)
_KEY_KIND = lazy_regex(
    r"access|account|admin|aes|api|app|application|auth|client|consumer|crypto|deploy|encryption|hmac|jwt|licen[sc]e|"
    r"master|private|role|secret|server|service|session|shared|signing|subscription|webhook|write"
)
_WEAK_WORDS = frozenset({"key", "sig", "signature", "sessionid", "jsessionid", "phpsessid"})
_KUBERNETES_NAMES = frozenset({"existing", "pull", "tls"})  # `existingSecret` names an object, and holds no secret.
_HARMLESS_KEY = lazy_regex(
    r"cache|change|foreign|host|idempotency|partition|primary|pub|public|publishable|site|sort|unique"
)
_ABOUT_A_SECRET = lazy_regex(
    r"alg|algorithm|alphabet|chars|cipher|dir|field|file|format|header|ids?|label|method|mode|name|path|pattern|regex|"
    r"scheme|scopes?|type|ur[il]|version"
)
_TECHNICAL = lazy_regex(
    r"(?i)[a-z_-]*(?:sha\d+|md5|base\d\d|utf-?\d+|int\d+|bytes\d+|oauth2|x509|ed25519|aes\d+|"
    r"[rhe]s256|argon2|2fa)[a-z_-]*"
)
_LETTERS_AND_DIGITS = lazy_regex(r"[A-Za-z][^A-Za-z]{0,3}[\d!@]|\d[A-Za-z]|\d{12}")
_CONSTANT = lazy_regex(r"#?[A-Z][A-Z0-9]{0,14}(?:_(?:[A-Z]+\d?|\d{1,3}[A-Z]?))+")
_ABOUT_SECRETS = lazy_regex(r"(?i)passw|secret|token|key|auth|credential")
_SENTENCE_WORDS = lazy_regex(
    rf"^{COMMANDS} |\b(?:an?|and|are|be|for|from|has|in|is|must|not?|of|or|the|to|with|your?)\b"
)


@lru_cache(maxsize=4096)
def suspicion_of(name: str) -> Suspicion:
    words = words_of(name)
    while len(words) > 1 and _QUALIFIER.fullmatch(words[-1]):
        words.pop()
    if not words or _ABOUT_A_SECRET.fullmatch(words[-1]) or (len(name) > 20 and is_random(name) and not name.isupper()):
        return Suspicion.NONE
    if words[-1] == "secret" and not _KUBERNETES_NAMES.isdisjoint(words):
        return Suspicion.WEAK
    if _PASSWORD.fullmatch(words[-1]) or words == ["identified", "by"]:
        return Suspicion.PASSWORD
    if _TOKEN.fullmatch(words[-1]):
        return Suspicion.TOKEN
    if words[-1] in ("key", "keys"):
        if any(map(_HARMLESS_KEY.fullmatch, words)):
            return Suspicion.NONE
        if "secret" in words:
            return Suspicion.PASSWORD
        return Suspicion.TOKEN if any(map(_KEY_KIND.fullmatch, words)) else Suspicion.WEAK
    if any(word in _WEAK_WORDS or _PASSWORD.fullmatch(word) or _TOKEN.fullmatch(word) for word in words):
        return Suspicion.WEAK
    return Suspicion.NONE


def is_secret(value: str, suspicion: Suspicion) -> bool:
    """Whether a literal value is a secret, given how suspicious its name is."""
    if len(value) < 6 or must_stay_readable(value) or _CONSTANT.fullmatch(value):
        return False
    if re.search(r"\s", value):
        return _is_wordpress_salt(value) or (suspicion is Suspicion.PASSWORD and _is_passphrase(value))
    has_digit = bool(re.search(r"\d", value))
    if value.isascii() and is_random(value) and (has_digit or len(value) >= 24 or not _ABOUT_SECRETS.search(value)):
        return suspicion > Suspicion.WEAK or (len(value) >= 16 and (has_digit or value.isalpha()))
    if suspicion is Suspicion.WEAK or _TECHNICAL.fullmatch(value):
        return False
    if _ABOUT_SECRETS.search(value) and not re.search(r"[\d!@$%*]", value):
        return False  # A label, a route, or a constant that spells its own name.
    if is_mixed(value):
        return suspicion is Suspicion.PASSWORD or (len(value) >= 8 and bool(_LETTERS_AND_DIGITS.search(value)))
    if suspicion is Suspicion.PASSWORD:
        is_label = not value.isascii() or (value.isalpha() and value.istitle())
        return len(value) >= 10 and not is_label and not re.search(r"^[a-z].*\.|[:/|\[]", value)
    return bool(re.fullmatch(r"[a-z]{20,}|[a-z]+(?:-[a-z]+){3,}", value))


def is_mixed(value: str) -> bool:
    """Whether it has the digits or symbols that a password policy asks for."""
    return bool(re.search(r"[0-9!#$%&*+=?@^~]", value))


def _is_wordpress_salt(value: str) -> bool:
    return len(value) == 64 and value.count(" ") <= 5 and len(set(re.findall(r"\W", value))) >= 10 and is_random(value)


def _is_passphrase(value: str) -> bool:
    is_words = re.fullmatch(r"[a-z]{3,}(?: [a-z]{3,}){3,}", value)
    is_respelt = re.fullmatch(r"[\w !?.,]{12,80}", value) and re.search(r"\b[A-Za-z]+[0134][a-z]+\b", value)
    return bool(is_words or is_respelt) and not _SENTENCE_WORDS.search(value) and not _ABOUT_SECRETS.search(value)
