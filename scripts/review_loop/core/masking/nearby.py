"""Secrets that are near a name but not assigned to it: later in the expression, in a block below, or in a login."""

import base64
import re
from collections.abc import Iterator

from review_loop.core.masking.formats import Span
from review_loop.core.masking.names import Suspicion, is_secret
from review_loop.core.masking.shapes import is_random, must_stay_readable
from review_loop.core.regexes import lazy_regex

# In a call, a list, or the fallback of a look-up.
_LATER_STRING = lazy_regex(
    r"""[^,;"'`\n]{0,60}(?:["'][\w.-]*["'][^,;"'`\n]{0,20},?[ \t]*(?:default ?[=:] ?)?)?"""
    r"""["'`]([^\s"'`\\]{10,8000})\\*["'`]"""
)
_OPENS_BLOCK = lazy_regex(r"""["']?(?:[ \t]*[:=]?[ \t]*[\[{]|:|>|</key>|(?=\s+(?:\|\||\?\?|or\b)))[ \t]*\r?(?=\n)""")
_VALUE_OF_LINE = lazy_regex(
    r"""(?:\d*[-+] )?(?:[ \t]+|(?=<))(?:- |\|\| |\?\? |or |<\w+>|["']?(?P<name>[\w.-]+)["']? *[:=] *)?"""
    r"""(?P<quote>["']?)(?P<value>[^\s"'`\\<]{10,8000}?)(?:(?P=quote)|</\w+>)[,;]?\s*"""
)
_BLOCK_LINES = 4  # The search of a block stops after this many lines with no secret.
_LOGIN_CALL = lazy_regex(
    r"""(?:[lL]og_?[iI]n|[cC]onnect(?:ion)?|authenticate|Auth|Credentials?|sign|verify|jwt\.(?:en|de)code|[hH]mac)\("""
    r"""[^()\n]{1,200}?,\s*b?["']([^\s"'\\]{8,200})["']\s*[,)]"""
)
_KUBERNETES_DATA = lazy_regex(r"(?m)^(data|stringData):[ \t]*\r?\n(?:[ \t]+.*(?:\n|\Z))+")
_KUBERNETES_ENTRY = lazy_regex(r"""(?m)^[ \t]+[\w.-]+: +["']?([^\s"']{8,})["']?[ \r]*$""")


def later_in_expression(text: str, at: int, suspicion: Suspicion) -> Iterator[Span]:
    if (later := _LATER_STRING.match(text, at)) and _is_generated(later[1], suspicion):
        yield later.span(1)


def in_block_below(text: str, at: int, suspicion: Suspicion) -> Iterator[Span]:
    """Find secrets under a name that opens a list, a mapping or an element, such as `API_KEYS = [`."""
    if not (opening := _OPENS_BLOCK.match(text, at)):
        return
    start, lines_left = opening.end() + 1, _BLOCK_LINES
    while lines_left and start < len(text):
        end = text.find("\n", start) % (len(text) + 1)
        found = _VALUE_OF_LINE.fullmatch(text, start, end)
        if found and _is_generated(found["value"], suspicion) and _is_plain_value(found):
            yield found.span("value")
        elif text[start:end].strip() in ("", "]", "}") or not re.match(r"[ \t<]|\d*[-+] ", text[start:end]):
            return
        else:
            lines_left -= 1
        start = end + 1


def _is_plain_value(line: re.Match[str]) -> bool:
    is_code = not line["quote"] and re.search(r"[()\[\]{}.,:]", line["value"])
    return not is_code and not re.search(
        r"(?i)(?:id|name|url|host|image|version|region|sha|hash|sum|digest)$", line["name"] or ""
    )


def _is_generated(value: str, suspicion: Suspicion) -> bool:
    if suspicion is Suspicion.WEAK or len(value) >= 16:
        return is_secret(value, Suspicion.WEAK)
    has_both_cases = value != value.lower() and value != value.upper()
    return (
        value.isalnum() and is_random(value) and (has_both_cases or not value.isalpha()) and is_secret(value, suspicion)
    )


def in_logins(text: str) -> Iterator[Span]:
    for call in _LOGIN_CALL.finditer(text) if "(" in text else ():
        if re.search(r"\d", call[1]) and not re.search(r"[./:]", call[1]) and is_secret(call[1], Suspicion.TOKEN):
            yield call.span(1)


def in_kubernetes_secrets(text: str) -> Iterator[Span]:
    """Find the values of a Kubernetes Secret, whatever their names."""
    start = 0
    for document in text.split("\n---") if "kind: Secret" in text else ():
        for data in _KUBERNETES_DATA.finditer(document) if re.search(r"kind: Secret\s", document) else ():
            for entry in _KUBERNETES_ENTRY.finditer(document, *data.span()):
                if _is_secret_data(entry[1]) if data[1] == "data" else is_secret(entry[1], Suspicion.PASSWORD):
                    yield start + entry.start(1), start + entry.end(1)
        start += len(document) + len("\n---")


def _is_secret_data(value: str) -> bool:
    try:
        plain = base64.b64decode(value, validate=True).decode(errors="replace")
    except ValueError:
        return False
    return "://" in plain or not must_stay_readable(plain)
