"""Finding secrets by the name that they are assigned to or stand near, in any language or file format."""

import base64
import re
from collections.abc import Iterator

from review_loop.core.masking.formats import Span
from review_loop.core.masking.names import Suspicion, is_mixed, is_secret, suspicion_of
from review_loop.core.masking.shapes import COMMANDS, ORDINARY_WORDS, is_random, must_stay_readable, words_of
from review_loop.core.regexes import lazy_regex

_HINT = lazy_regex(
    r"pass|pw|secret|token|key|cred|auth|salt|bearer|psk|sig|pepper|mnemonic|_pat|sessid|sessionid|identified by"
)
_NAME_START = lazy_regex(r"(?:\\[nrt])?([\w.-]*)\Z", re.A)
_NAME_END = lazy_regex(r"[\w-]{0,60}(?:\.[\w-]{1,30}){0,4}", re.A)
_SEPARATOR = lazy_regex(
    r"""(?x)
    (?:\\*["'`]|\*\*)?\]?
    (?: [ \t]*:[ \t]*&?[A-Za-z][\w.<>\[\]|' ]{0,40}?(?=[ \t]=\s) | [ \t]string(?=[ \t]=) | \[\d*\]
      | [ ]\{[ ]get;[^{}\n]{0,20}\} )?  # A type
    (?: (?P<assigned>:-|:\*\*|:[ ]!!str|[ \t]*(?::=|=>|<-(?=[ ])|[?|]{1,2}=|=(?!=)|:(?!:|//))
                    |(?:[ ]\w+="[^"]{0,40}")?>(?=[^<\s]+</))
      | (?P<paired>,?\s{1,40}(?:\d*[-+][ \t]+|\d+[ \t]+)?\\*["']?(?i:value|default)\\*["']?[ \t]*[:=])
      | (?P<compared>\)?[ \t]*(?:[=!]==?|\|\||\?\?|\?:|or\b))
      | (?P<near>[ \t]*[,(]|[ \t]+(?:is|was|to|\|)(?=[ \t])|(?=[ \t]))
    )
    """
)
_VALUE = lazy_regex(
    r"""(?x)
    [ \t]*(?P<wrapped>(?:[(\\]|[|>][-+]?)?\r?\n(?:\d*[-+])?[ \t]+)?
    (?: [bruf@]{0,2}(?P<quote>\\{0,7}(?:"{3}|'{3}|["'`])|&quot;)
        (?:(?:Bearer|Basic|[Tt]oken|Bot)\ )?(?P<quoted>(?:\\.|[^\\\n]){0,8000}?)(?P=quote)
      | (?:(?:Bearer|Basic|[Tt]oken|Bot)\ )?(?P<bare>[\w+/.-]{300,}=*|[^\s"'`\\]{1,300})
    )
    """
)
_NEXT_STRING = lazy_regex(r"""[\s+,.\\]{1,80}?b?["']([^\s"'\\]{8,8000})["'](?!\s*:)""")
_LOGIN_PAIR = lazy_regex(r"""\s*[=(]\s*\(?["'][^"'\n]{0,100}["'],\s*["']([^"'\n]{1,200})["']\s*\)""")
# What ends an unquoted value: a tag, a command, the next setting or parameter, or punctuation.
_BARE_END = lazy_regex(
    rf"</[A-Za-z]+>|</[A-Za-z]{{4}}|&(?:quot|lt|gt|#39);|(?:;|\||&&){COMMANDS}\b|;(?=[A-Z][A-Za-z_]{{2,}}(?:=|$))"
    r"|&(?:amp;)?[a-zA-Z_-]{2,}=|[,;.:)\]}]*$"
)
_TEST_VERDICT = lazy_regex(r"PASS:? .*(?i:test|spec|example)")
_PUNCTUATION = lazy_regex(r"[()\[\]{}<>,;]|::")
_VARIABLE = lazy_regex(r"[!&*@$:+-]*[A-Za-z_]\w*(?:[?!]?\.\w+)*(?:[!?]|\+\+)?")
# A string later in the expression: in a call, a list, or the fallback of a look-up.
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


def named_secrets(text: str) -> Iterator[Span]:
    done = 0
    # The dotted capital I becomes two characters in lower case, which would shift every later position.
    for hint in _HINT.finditer(text.replace("\u0130", "i").lower()):
        if hint.start() < done:
            continue
        before = _NAME_START.search(text, max(0, hint.start() - 60), hint.start())
        after = _NAME_END.match(text, hint.end())
        assert before
        assert after
        name, done = text[before.start(1) : after.end()], after.end()
        if not (suspicion := suspicion_of(name)):
            continue
        if suspicion > Suspicion.WEAK:
            yield from _in_block_below(text, done, suspicion)
        if separator := _SEPARATOR.match(text, done):
            for span in _secret_values(name, separator, suspicion):
                done = span[1]
                yield span


def _secret_values(name: str, separator: re.Match[str], suspicion: Suspicion) -> Iterator[Span]:
    text = separator.string
    if not (value := _VALUE.match(text, separator.end())):
        return
    if value["quote"]:
        span = _quoted_secret(separator, value, suspicion)
    else:
        span = _unquoted_secret(name, separator, value, suspicion)
    if span:
        yield span
        at = value.end()
        while (more := _NEXT_STRING.match(text, at)) and is_random(more[1]) and not must_stay_readable(more[1]):
            yield more.span(1)
            at = more.end()
    elif name.lower().endswith("auth") and (pair := _LOGIN_PAIR.match(text, separator.start())):
        if is_secret(pair[1], Suspicion.PASSWORD):
            yield pair.span(1)
    elif separator["near"] != "" and not value["quote"] and (suspicion > Suspicion.WEAK or name.isupper()):
        later = _LATER_STRING.match(text, separator.end())
        if later and _is_generated(later[1], suspicion):
            yield later.span(1)


def _quoted_secret(separator: re.Match[str], value: re.Match[str], suspicion: Suspicion) -> Span | None:
    stands_out = is_random(value["quoted"]) or is_mixed(value["quoted"])
    if separator["near"] is not None and (suspicion is not Suspicion.PASSWORD or not stands_out):
        suspicion = Suspicion.WEAK  # It may be the next word in a list, such as `("password", "username")`.
    if _PUNCTUATION.match(value["quoted"]) and separator["near"] is not None:
        return None  # The quote may close a string, and code follows it.
    return value.span("quoted") if is_secret(value["quoted"], suspicion) else None


def _unquoted_secret(name: str, separator: re.Match[str], value: re.Match[str], suspicion: Suspicion) -> Span | None:
    if separator["compared"] or (separator["near"] or "").strip() in (",", "("):
        return None
    if _TEST_VERDICT.match(name + separator[0] + value[0]):
        return None
    ending = _BARE_END.search(value["bare"])
    assert ending
    bare = value["bare"][: ending.start()]
    start, end = value.start("bare"), value.start("bare") + len(bare)
    following = value.string[end : end + 40].partition("\n")[0]
    is_tag = separator[0].endswith(">") and "=>" not in separator[0]
    is_setting = is_tag or name.startswith("--") or (separator[0] in ("=", ":-") and name.isupper())
    if value["wrapped"] and (following.strip() or not is_random(bare)):
        return None
    is_in_prose = separator["near"] is not None or (separator[0].endswith(":") and re.match(r" [\w=+]", following))
    if is_in_prose and not is_setting and not _stands_out_in_prose(bare, suspicion):
        return None
    if re.fullmatch(r"[A-Za-z-]{1,15}=", bare):
        return None  # The next attribute of a tag.
    if _PUNCTUATION.search(bare):
        before = value.string[max(0, separator.start() - 120) : separator.start()].rpartition("\n")[2]
        opens_line = re.fullmatch(r"""[\d\s+-]*["']?[\w.-]+""", before)
        if not ((is_setting or opens_line) and _is_password_with_punctuation(bare, following)):
            return None
    if _VARIABLE.fullmatch(bare) and not _is_value_not_variable(bare, following, is_setting):
        return None
    return (start, end) if is_secret(bare, suspicion) else None


def _stands_out_in_prose(word: str, suspicion: Suspicion) -> bool:
    if not re.search(r"[A-Za-z][\d!]|\d[A-Za-z]", word):
        return len(word) >= 20 and word.isalpha() and is_random(word)
    return is_random(word) or (suspicion is Suspicion.PASSWORD and len(word) >= 7)


def _is_password_with_punctuation(bare: str, following: str) -> bool:
    """Tell a generated password from an expression: it ends its line, and has symbols where no language would."""
    is_last = re.fullmatch(r"[,;.:)\]}]*\s*(?:\s#.*)?", following)
    ends_in_bracket = (bare + following).rstrip(" \r;,").endswith((")", "]"))
    is_call = ends_in_bracket and re.match(r"[@$]?[A-Za-z_][\w.:>-]{2,}[(\[]", bare)
    is_odd = re.search(r"[^\s(\[{,=][#%^@$]|[#%^@][(\[{,;)]|[)\]}]\w|\w!\w", bare)
    is_unbalanced = any(bare.count(opening) < bare.count(closing) for opening, closing in ("()", "[]", "{}"))
    return bool(is_last and not is_call and (is_odd or is_unbalanced or (len(bare) >= 16 and _is_jumbled(bare))))


def _is_jumbled(bare: str) -> bool:
    """Whether case and digits alternate within words, as in a generated password and unlike in code."""
    return is_random(bare) and len(re.findall(r"[a-z][A-Z\d]|\d[A-Za-z]", bare)) >= len(bare) / 8


def _is_value_not_variable(bare: str, following: str, is_setting: bool) -> bool:
    """Whether an unquoted word is a value, as in YAML or a shell, though it could be a name in code."""
    if "." in bare:  # `self.ctx.s3_cfg.pw` has as few whole words as a random string has.
        return any(len(part) >= 16 and is_random(part) for part in bare.split("."))
    if is_random(bare) and (len(bare) >= 16 or is_mixed(bare) or (bare.isalpha() and not following.strip())):
        return True
    if is_setting:
        return "_" not in bare or is_mixed(bare)
    if bare[0] in "@$" or re.search(r"(?i)(?:token|key|secret|password)s?$", bare):
        return False
    if re.match(r"\s*[,)}=|&?+*:]", following) or (following.strip() == ";" and not bare[0].isupper()):
        return False
    words = words_of(bare)
    if any(map(str.isdigit, words)):
        return not (words[-1] in ("1", "2") and any(word in ORDINARY_WORDS for word in words))
    return len(words) == 1 and len(bare) >= 14 and bare.islower()


def _in_block_below(text: str, at: int, suspicion: Suspicion) -> Iterator[Span]:
    """Find secrets under a name that opens a list, a mapping or an element, such as `API_KEYS = [`."""
    if not (opening := _OPENS_BLOCK.match(text, at)):
        return
    start, lines_left = opening.end() + 1, _BLOCK_LINES
    while lines_left and start < len(text):
        end = text.find("\n", start) % (len(text) + 1)  # With no line break, -1 becomes the end of the text.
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
    is_public = re.search(r"(?i)(?:id|name|url|host|image|version|region|sha|hash|sum|digest)$", line["name"] or "")
    return not is_code and not is_public


def _is_generated(value: str, suspicion: Suspicion) -> bool:
    if suspicion is Suspicion.WEAK or len(value) >= 16:
        return is_secret(value, Suspicion.WEAK)
    is_varied = not value.isalpha() or value not in (value.lower(), value.upper())
    return value.isalnum() and is_random(value) and is_varied and is_secret(value, suspicion)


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
