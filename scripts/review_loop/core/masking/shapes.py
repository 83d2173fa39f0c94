"""Telling a credential from a word, a default, a reference or a command, by the value alone."""

import re

from review_loop.core.regexes import lazy_regex

_PART = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = lazy_regex(r"(?=.*\d)(?=.*[a-fA-F])[0-9a-fA-F]{8}[0-9a-fA-F:-]{4,}")
# Each letter with those that often follow it in English and in identifiers: under a third of all pairs.
_FOLLOWERS = """
    a:bcdgilmnprstuy b:aeilou c:aehiklortu d:adeiorsu e:acdefglmnprstvwx f:aefiloru g:einrsu h:aeio
    i:abcdefglmnoprstvz k:es l:adeilostuy m:abeimops n:acdefgiknostuv o:bcdfklmnoprstuvw p:aeiloprstu q:u
    r:acdegimnorstuy s:acehiopstuy t:acehilorstuy u:beilmnprst v:aei w:aehior x:pt y:p z:e
"""
_COMMON_PAIRS = frozenset(row[0] + second for row in _FOLLOWERS.split() for second in row[2:])
_MIN_DISTINCT_CHARACTERS = 4
_SHARE_IN_WORDS = 0.5
# Defaults, dummies and the words of form validation. A reviewer must see `admin123` to report it.
_ORDINARY = """
    a abc abcd abcdef abcdefgh access account admin administrator an another any api app asdf auth bad bar baz boolean
    change changeit changeme changethis ci client confirm confirmed correct current database db debug default demo dev
    development disabled django do docker dummy elastic empty enabled encrypted error example expired fake false foo
    foobar for goes grafana guest hashed hello here hidden in incorrect insecure insert invalid is it jwt keep key
    keyboard cat letmein local localhost login long masked me minio minioadmin missing mock mongo must my mypassword
    mysecret mysecretpassword mysql new nil no none not null nullable number old only open optional oracle other pass
    passphrase passwd password placeholder please postgres postgresql prod production pw pwd qwerty rabbitmq random real
    redacted redis refresh replace required reset root sa safe sample secret secure service set short some string
    strong super supersecret temp test testing testpass testpassword the this to todo token toor top topsecret true
    undefined unknown unsafe unset unused use user username valid value very weak welcome world wrong xyz yes
"""
ORDINARY_WORDS = frozenset(_ORDINARY.split())
_STAND_INS = frozenset({"abc", "change", "changeme", "default", "dev", "dummy", "example", "fake", "sample", "test"})
COMMANDS = (
    r"(?:awk|aws|base64|bash|cat|chmod|curl|dd|echo|env|eval|exec|exit|gcloud|gh|git|gpg|halt|id|kill|ls|nc|node|op|"
    r"openssl|pass|perl|printf|python3?|reboot|rm|security|sh|shutdown|sleep|ssh|sudo|touch|true|vault|wget|whoami)"
)
_REFERENCE = lazy_regex(
    r"""(?x)
    [$\#]\{@?(?:[A-Za-z_]{2}\w*|\d)[}.:(\[] | \{\{.+\}\} | ^\$?\{\{
    | \{(?:[a-z_][\w.]+|[A-Z_]{2,})\} | (?:^|[/:=_-])\{\d?\} | %\(\w+\)s
    | ^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|env:\w+)$ | ^%\w+%$
    | ^(?:<[\w .:/-]*>|\[[\w .:-]*\]|@\w+@|__\w+__)$ | \[(?:secret:|key\])
    | (?i:(?:^|[_-])your[_-]|x{8}) | ^your[A-Z] | ^\$[A-Z_]{3,}[-_/.:][\w./-]*$ | \.\.\.$
    """
)
_CODE = lazy_regex(
    rf"""(?x)
    \$\({COMMANDS}\b | \$\([a-z_]{{4,}}\) | `{COMMANDS}\b
    | ^{COMMANDS}[;|&$<>] | [;|&]{COMMANDS}(?:$|[ ;|&$<>])
    | ^\^.*\$$ | \[(?:a-z|A-Z|0-9) | \\[dsw][+*{{]
    """
)
_CALL = lazy_regex(r"""[a-z_]{4}\((?:\)|['"])""")
_ADDRESS = lazy_regex(
    r"""(?x)
    [a-z][a-z0-9+]*://.* | arn:aws.* | [\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,6}
    | [\^~<>=v]*\d+(?:\.[\dx*]+){1,3}(?:-[\w.]+)? | \d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)? | (?:sha\d+-|workspace:|npm:).*
    | [\w./@-]*\.(?:pem|key|crt|pfx|jks|json|ya?ml|txt|p8|p12|pub|html?|[jt]sx?|py|rb|png|svg|env|conf|xml)
    """
)
_DOTTED_NAME = lazy_regex(r"[a-z_]{3,}\d?(?:\.[A-Za-z_][A-Za-z_]+\d?\w*)+")
_PATH = lazy_regex(r"(?:[~.]{0,2}/|[A-Za-z]:\\)[\w./\\-]+|[\w.-]+(?:/[\w.-]+){2,}")


def words_of(text: str) -> list[str]:
    return [part.lower() for part in _PART.findall(text)]


def is_random(value: str) -> bool:
    """Whether the value looks randomly generated, rather than made of words."""
    parts = _PART.findall(value)
    length = sum(map(len, parts))
    if length < 10 or len(set(value)) < _MIN_DISTINCT_CHARACTERS or (len(parts) == 1 and value.isdigit()):
        return False
    is_choppy = value.isalnum() and len(parts) >= 7 and length < 2.8 * len(parts)
    if is_choppy or _HEX.fullmatch(value):
        return True
    pairs = (part[at : at + 2].lower() for part in parts for at in range(len(part) - 1))
    return sum(pair in _COMMON_PAIRS for pair in pairs) < length * _SHARE_IN_WORDS


def must_stay_readable(value: str) -> bool:
    """Whether a reviewer needs to see this value: it is a default password, a reference, a path or a command."""
    if len(set(value)) < _MIN_DISTINCT_CHARACTERS or _REFERENCE.search(value) or _CODE.search(value):
        return True
    if _CALL.search(value) and not (len(value) >= 32 and is_random(value) and not re.search("['\"]", value)):
        return True
    # Base64 has slashes too, but it does not start with a dot.
    is_path = _PATH.fullmatch(value) and (value.startswith(("~/", "./", "../")) or not is_random(value))
    random_parts = (len(part) >= 12 and is_random(part) for part in value.split("."))
    is_dotted_name = _DOTTED_NAME.fullmatch(value) and not any(random_parts)
    return bool(is_path or is_dotted_name or _ADDRESS.fullmatch(value)) or _is_default(value)


def _is_default(value: str) -> bool:
    """Whether it is a default such as `changeme` or `admin123`. `SuperSecret123!` is weak, but someone chose it."""
    parts = words_of(re.sub(r"(?i)p[a@]ssw0?o?rd", "password", value))
    words = [part for part in parts if part.isalpha()]
    numbers = [part for part in parts if part.isdigit()]
    if not value.isascii() or not all(word in ORDINARY_WORDS or len(set(word)) == 1 < len(word) for word in words):
        return False
    if not all(number in "01234567890 987654321" or len(set(number)) == 1 for number in numbers):
        return False
    return not numbers or len(words) <= 1 or not _STAND_INS.isdisjoint(words)
