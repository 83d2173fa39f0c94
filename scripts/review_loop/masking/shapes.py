"""Telling a credential from a word, a default, a reference or a command, by the value alone."""

import re

_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"(?=.*\d)(?=.*[a-fA-F])[0-9a-fA-F]{8}[0-9a-fA-F:-]{4,}")
_UNPRONOUNCEABLE = re.compile(r"[^aeiouy]{5}|q[^ul]|^[^aeiouy]+$")
_FEWEST_DISTINCT = 4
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
_LEET = str.maketrans("@0$3", "aose")
COMMANDS = (
    r"(?:awk|aws|base64|bash|cat|chmod|curl|dd|echo|env|eval|exec|exit|gcloud|gh|git|gpg|halt|id|kill|ls|nc|node|op|"
    r"openssl|pass|perl|printf|python3?|reboot|rm|security|sh|shutdown|sleep|ssh|sudo|touch|true|vault|wget|whoami)"
)
_REFERENCE = re.compile(
    r"""(?x)
    [$\#]\{@?(?:[A-Za-z_]{2}\w*|\d)[}.:(\[] | \{\{\W?[A-Za-z_] | \{(?:[a-z_][\w.]+|[A-Z_]+|\d?)\} | %\(\w+\)s
    | ^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|env:\w+)$ | ^%\w+%$
    | ^(?:<[\w .:/-]*>|\[[\w .:-]*\]|@\w+@|__\w+__)$ | \[secret:[0-9a-f]+\] | \[key\]
    | (?i:(?:^|[_-])your[_-]|x{8}) | \.\.\.$
    """
)
_CODE = re.compile(
    rf"""(?x)
    \$\({COMMANDS}\b | \$\([a-z_]{{4,}}\) | `{COMMANDS}\b | [a-z_]{{4}}\((?:\)|['"])
    | ^{COMMANDS}[;|&$<>] | [;|&]{COMMANDS}(?:$|[;|&$<>])
    | ^\^.*\$$ | \[(?:a-z|A-Z|0-9) | \\[dsw][+*{{]
    """
)
_ADDRESS = re.compile(
    r"""(?x)
    [a-z][a-z0-9+]*://.* | arn:aws.* | [\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,6}
    | [\^~<>=v]*\d+(?:\.[\dx*]+){1,3}(?:-[\w.]+)? | \d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)? | (?:sha\d+-|workspace:|npm:).*
    | [\w./@-]*\.(?:pem|key|crt|json|ya?ml|txt|p12|pub|html?|[jt]sx?|py|rb|png|svg|env|conf)
    """
)
_PATH = re.compile(r"(?:[~.]{0,2}/|[A-Za-z]:\\)[\w./\\-]+|[\w.-]+(?:/[\w.-]+){2,}")


def words_of(text: str) -> list[str]:
    return [part.lower() for part in _PART.findall(text)]


def is_random(value: str) -> bool:
    """Whether it looks drawn by chance, and not written in words."""
    parts = _PART.findall(value)
    length = sum(map(len, parts))
    if length < 10 or len(set(value)) < _FEWEST_DISTINCT or len(parts) == value.isdigit():
        return False
    if _HEX.fullmatch(value):
        return True
    in_words = sum(len(part) for part in parts if len(part) > 2 and _is_word(part.lower()))
    return in_words < length / 2 or (len(parts) >= 7 and length < 3 * len(parts))


def _is_word(part: str) -> bool:
    return part in ORDINARY_WORDS or (part.isalpha() and not _UNPRONOUNCEABLE.search(part))


def must_stay_readable(value: str) -> bool:
    """Whether it is no secret, or one whose weakness is the bug: a default, a reference, a path or a command."""
    if len(set(value)) < _FEWEST_DISTINCT or _REFERENCE.search(value) or _CODE.search(value):
        return True
    if _ADDRESS.fullmatch(value) or (_PATH.fullmatch(value) and not is_random(value)):
        return True
    return _is_default(value) or _is_default(re.sub(r"(?<=[A-Za-z])[@0$3]+(?=[A-Za-z])", _spelt, value))


def _spelt(found: re.Match[str]) -> str:
    return found[0].translate(_LEET)


def _is_default(value: str) -> bool:
    return value.isascii() and all(
        word in ORDINARY_WORDS or len(set(word)) == 1 < len(word) or word in "01234567890 987654321"
        for word in words_of(value)
    )
