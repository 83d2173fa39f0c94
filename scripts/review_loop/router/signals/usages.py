"""Which files use a definition. It goes by names, so it is an estimate."""

import re
from collections.abc import Sequence
from posixpath import basename, dirname, splitext

from review_loop.core.git.snapshot import Snapshot, Unreadable
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.languages.table import SUFFIXES, Language, language_of
from review_loop.router.signals.pairing import CodeUnit

CONSTRUCTORS = ("__init__", "__call__", "constructor")
_MOST_READ = 500
_LARGEST = 2_000_000
_DISTINCT = 12  # A method name this long is seldom shared by chance, so its type need not be named as well.
_SCRIPTS = (Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX)


class NameUsage:
    def __init__(self) -> None:
        self.users: list[str] = []
        self.is_defined_elsewhere = False  # As a Python method, which a class may inherit without saying so.


def written_name(site: CodeUnit) -> list[str]:
    """The name that callers write, after the type that they reach it through, if any."""
    parts = [part for part in site.qualified.split(".") if part not in (*CONSTRUCTORS, "module", "exports")]
    return list(dict.fromkeys(parts[-2:])) or [_module(site)]


def usages_of(sites: Sequence[CodeUnit], head: Snapshot) -> list[NameUsage]:
    names = {written_name(site)[-1] for site in sites} - {""}
    suffixes = {suffix for site in sites for language in _family(site) for suffix in SUFFIXES[language]}
    usages = [NameUsage() for _ in sites]
    for path in head.files_mentioning(sorted(names), sorted(suffixes))[:_MOST_READ] if names else ():
        try:
            text = (head.read(path, _LARGEST) or b"").decode(errors="replace")
        except Unreadable:
            continue
        for site, usage in zip(sites, usages, strict=True):
            if path != site.version.file.path and language_of(path) in _family(site):
                usage.is_defined_elsewhere |= f" def {site.name}(" in text and role_of_path(path) is Role.CODE
                usage.users += [path] if _uses(site, path, text) else []
    return usages


def _uses(site: CodeUnit, path: str, text: str) -> bool:
    *owner, name = written_name(site)
    if not name or name not in text:
        return False
    home = dirname(site.version.file.path)
    same_package = site.version.language in (Language.GO, Language.JAVA) and dirname(path) == home
    if owner:
        is_related = len(name) >= _DISTINCT or same_package or owner[0] in text
        return is_related and _in_code(text, name, r"(?:\.|::)")
    if site.version.language is Language.GO:
        qualifier = rf"\b{re.escape(basename(home))}\."
        return _in_code(text, name, r"(?<![\w.])" if same_package else qualifier)
    if site.version.language is Language.RUST and len(name) < _DISTINCT and _module(site) not in text:
        return _module(site) == "src" and _in_code(text, name, "::")  # What `lib.rs` defines goes by the crate's name.
    if re.search(rf"(?m)^(?:def|class|function|fn) {re.escape(name)}\b", text):
        return False
    # `json.loads` is not our `loads`, but `our_module.loads` is.
    ours = "|".join(map(re.escape, {_module(site), *home.split("/")} - {""}))
    is_qualified = rf"(?:{ours})\." if len(name) < _DISTINCT and home else r"\."
    return _in_code(text, name, rf"(?:(?<![\w.])|{is_qualified}|{re.escape(_module(site))}\.)")


def _in_code(text: str, name: str, before: str) -> bool:
    pattern = re.compile(rf"{before}{re.escape(name)}(?!\w)")
    lines = (line for line in text.split("\n") if name in line and not line.lstrip().startswith(("#", "//", "*", "/*")))
    return any(pattern.search(re.sub(r"""["'][^"'/{]*+["']""", "", line[:2000])) for line in lines)


def _family(site: CodeUnit) -> tuple[Language, ...]:
    language = site.version.language
    return _SCRIPTS if language in _SCRIPTS else (language,) if language else ()


def _module(site: CodeUnit) -> str:
    path = site.version.file.base_path or site.version.file.path
    stem = splitext(basename(path))[0]
    return basename(dirname(path)) if stem in ("__init__", "index", "mod", "lib") else stem
