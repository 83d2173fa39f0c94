"""Secrets that are recognised by their form: vendors' tokens, private keys, and passwords in URLs and commands."""

import base64
import re
from collections.abc import Iterator

from review_loop.core.masking.shapes import is_random, must_stay_readable
from review_loop.core.regexes import lazy_regex

Span = tuple[int, int]

_TOKENS = r"""
    (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9]) | ABSK[A-Za-z0-9+/]{100,}=*            # AWS
    | AIza[\w-]{30,} | GOCSPX-[\w-]{20,} | ya29\.[\w.-]{30,} | 1//0[\w-]{40,}                   # Google
    | [\w~.]{3}\dQ~[\w~.-]{30,}                                                                 # Microsoft Entra
    | gh[opsur]_\w{30,} | github_pat_\w{30,}
    | gl(?:pat|dt|rt|ptt|cbt|ft|imt|oas|soat|agent)-[\w-]{20,}(?:\.\w{2}\.?\w{7,9})?            # GitLab
    | ATATT3[\w=-]{30,} | ATBB\w{24,} | AKCp\w{60,}                                             # Atlassian, JFrog
    | xox[abeoprs]-\d[\w-]{10,} | xapp-\d-[\w-]{16,}                                            # Slack
    | [sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9+/]{20,}=*                    # Stripe
    | sq0(?:atp|csp)-[\w-]{20,} | shp(?:at|ca|pa|ss)_\w{32} | EAA[A-Za-z0-9]{60,}               # Square, Shopify, Meta
    | sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,} | sk-[A-Za-z0-9]{32,}                         # Model providers
    | (?:hf|gsk|r8)_[A-Za-z0-9]{30,} | (?:xai|pplx)-[A-Za-z0-9]{40,}
    | npm_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,} | rubygems_[0-9a-f]{40,} | dckr_(?:pat|oat)_[\w-]{20,}
    | SG\.[\w-]{16,}\.[\w-]{16,} | xkeysib-[\w-]{60,} | key-[0-9a-f]{32} | [0-9a-f]{32}-us\d\d?  # Mail
    | SK[0-9a-f]{32} | (?:bot)?\d{8,10}:AA[\w-]{30,} | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}  # Twilio, chat bots
    | do[opr]_v1_[0-9a-f]{60,} | HRKU-[\w-]{30,} | f[om]\d_[\w+/-]{40,}=* | nfp_\w{30,}         # Hosting
    | sbp_[0-9a-f]{40} | sb_secret_[\w-]{20,} | pscale_(?:pw|tkn|oauth)_[\w.-]{30,} | dapi[0-9a-f]{32}
    | hv[sbr]\.[\w-]{24,} | dp\.(?:pt|st|sa|ct)\.[\w.-]{30,} | ops_eyJ[\w+/-]{100,}=*           # Secret stores
    | \w{14}\.atlasv1\.[\w-]{60,} | pul-[0-9a-f]{40} | tskey-[a-z]+-[\w-]{20,} | AGE-SECRET-KEY-1[A-Z0-9]{50,}
    | sntry[su]_[\w+/=]{40,} | glsa_\w{32,} | glc_[\w+/]{32,}=* | NRAK-[A-Z0-9]{27}             # Monitoring
    | lin_api_\w{32,} | ntn_\w{40,} | figd_[\w-]{36,} | PMAK-[0-9a-f-]{50,}
    | eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}(?:\.[\w-]{8,}){0,2}                              # JSON Web Tokens
    | \$(?:2[aby]\$\d\d|apr1|[56y]|argon2id?\$v=\d+\$[\w=,]+)\$[\w./$+]{20,}                    # Password hashes
    | MII[\w+/]{3}IBA(?:AKC|AKB|DAN)[\w+/]{40,}=*                                               # A key with no header
    | LS0tLS1CRUdJTi(?=[\w+/]{0,16}(?:UFJJVkFUR|BSSVZBVEU|QUklWQVRF))[\w+/]{40,}=*              # A PEM key, in base64
"""
# Every token holds such a run. Most short output does not, which saves compiling the patterns above.
_LONG_RUN = lazy_regex(r"[\w$./+-]{15}[A-Z\d]|[A-Z\d][\w$./+-]{15}|[a-z]{16}")
_WEBHOOK = lazy_regex(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|\.webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/(?:[\w@-]{1,80}/){0,4}+([\w-]{6,})"
)
_USER_INFO = lazy_regex(
    r"""://(?P<user>[^\s/:"'`]{0,200}):(?!\d{1,5}[/?])"""
    r"""(?P<password>[^\s/"'`]{1,500}|[^\s@"'`]{1,500}(?:@[^\s/"'`]{1,99})?)"""
    r"""@[\w\[${%<]"""
    r"""|://(?P<token>[\w.~%-]{16,500})(?::(?:x-oauth-basic)?)?@"""
)
# Logins that are written with no scheme: Go's MySQL driver, `.pgpass`, and command lines.
_LOGINS = (
    ("@tcp(", lazy_regex(r"""(?<=\w):([^\s:"'`]{1,200})@tcp\(""")),
    (
        "curl",
        lazy_regex(r"""curl(?:[^\n]|\\\n){0,500}?\s(?:-u ?|--user[ =])["']?[^\s:"']{0,100}:([^\s"'`\\]{1,200})"""),
    ),
    (":5432:", lazy_regex(r"(?m):5432:[\w*-]+:[\w*-]+:(\S{1,200})\r?$")),
    (" -p ", lazy_regex(r"""(?:docker login|sshpass)[^\n]{0,200}? -p ["']?([^\s"'`\\]{1,200})""")),
    ("redis-cli", lazy_regex(r"""redis-cli[^\n]{0,200}? -a ["']?([^\s"'`\\]{1,200})""")),
    ("mysql", lazy_regex(r"""mysql\w* [^\n]{0,200}?(?<= )-p["']?([^\s"'`\\]{1,200})""")),
)
_KEY_HEADER = lazy_regex(r"BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+")
_KEY_PART = lazy_regex(
    r"\\[nrt]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}|\[secret:\w+\]"
    r"|(?P<run>[A-Za-z0-9/](?:[A-Za-z0-9+/]|\\/)*=*)"
)
_KEY_END = lazy_regex(r"(?:\\[nrt]|[^A-Za-z]){0,40}(?:END |Private-MAC)")
# A full line of a key's body, as an excerpt or a patch shows it: with no header in sight.
_KEY_LINE = lazy_regex(
    r"""(?m)^(?:\d+[-+ ] )?[-+ \t"'#>|]{0,40}+([A-Za-z0-9/][A-Za-z0-9+/]{61,69})(?:\\n)?["',+ \r]*$"""
)
_LONGEST_KEY = 20_000
_TOKEN = lazy_regex(rf"(?:\\[nrt]|%[0-9A-F]{{2}}|(?<![A-Za-z0-9]))(?=[\w$./~:-]{{16}}|\$)({_TOKENS})", re.X | re.A)


def known_secrets(text: str) -> Iterator[Span]:
    for found in _TOKEN.finditer(text) if _LONG_RUN.search(text) else ():
        if not re.search(r"[xX]{12}|0{16}|(?i:your[_-])", found[1]) and not _is_inside_base64(found):
            yield found.span(1)
    if "hook" in text:
        yield from (found.span(1) for found in _WEBHOOK.finditer(text) if "XXXXXXXX" not in found[1])
    yield from in_urls_and_commands(text)
    yield from _private_keys(text)


def _is_inside_base64(found: re.Match[str]) -> bool:
    """Whether a match is inside a longer base64 text. Any long enough one holds a token's prefix by chance."""
    return bool(re.fullmatch(r"[A-Za-z0-9+/]{30}[+/]", found.string[max(0, found.start(1) - 31) : found.start(1)]))


def in_urls_and_commands(text: str) -> Iterator[Span]:
    for found in _USER_INFO.finditer(text) if "://" in text else ():
        if password := found["password"]:
            if password != found["user"] and not must_stay_readable(password):
                yield found.span("password")
            if password == "x-oauth-basic" and is_random(found["user"]):
                yield found.span("user")
        elif is_random(found["token"]):
            yield found.span("token")
    for marker, login in _LOGINS:
        if marker in text:
            yield from (found.span(1) for found in login.finditer(text) if not must_stay_readable(found[1]))


def _private_keys(text: str) -> Iterator[Span]:
    """Find a key's body line by line, so that line numbers hold and code between header and footer stays visible."""
    for header in _KEY_HEADER.finditer(text):
        for part in _KEY_PART.finditer(text, header.end(), header.end() + _LONGEST_KEY):
            run = part["run"]
            if not run or run.strip("/") in ("", "b", "r") or re.fullmatch(r"\d{1,7}\+?", run):
                continue  # A string's prefix, a comment's slashes or a line's number.
            if run in ("END", "Private"):
                break
            is_last = run.endswith("=") or (len(run) % 4 == 0 and _KEY_END.match(text, part.end()))
            if not (len(run) >= 40 or is_random(run) or is_last or run.startswith("MII")):
                break
            yield part.span("run")
    for found in _KEY_LINE.finditer(text):
        line = found[1]
        is_base64 = line != line.lower() and line != line.upper() and is_random(line)
        if is_base64 and not _encodes_text(line) and not _is_public(text, found.start()):
            yield found.span(1)


def _encodes_text(line: str) -> bool:
    """Whether this base64 decodes to ASCII. A key is binary; encoded text may be a program, and must stay visible."""
    return any(base64.b64decode(line[shift : shift + 56]).isascii() for shift in range(4))


def _is_public(text: str, at: int) -> bool:
    """Whether this place is inside a certificate, a public key or a signature."""
    start = text.rfind("-----", max(0, at - _LONGEST_KEY), at)
    return start >= 0 and bool(re.search(r"BEGIN (?!.*PRIVATE)[A-Z0-9 ]+$", text[max(0, start - 40) : start]))
