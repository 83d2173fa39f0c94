"""File names and comment syntax of languages that have no module here. A language in `table.py` overrides these."""

import re
from collections.abc import Iterator

from review_loop.core.languages.base import Language
from review_loop.core.languages.manifests import Dependency

_SLASHES = rb"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = rb"(?<!\S)#[^\n]*"

COMMENT_PATTERNS = {
    suffix: pattern
    for suffixes, pattern in {
        ".c .h .cc .cpp .cxx .hpp .cs .kt .kts .swift .dart .pyx .ml .bat .cmd": b"",  # As the `fp1` lexer reads them.
        ".rb .rake .ex .exs .pl .r .jl .sh .bash .zsh .ps1 .pxd": _HASH,
        ".m .mm .scala .zig .groovy .sol .vue .svelte": _SLASHES,
        ".tf .php": _HASH + b"|" + _SLASHES,
        ".lua .hs": rb"--[^\n]*",
        ".erl": rb"%[^\n]*",
        ".clj": rb";[^\n]*",
    }.items()
    for suffix in suffixes.split()
}
DOCUMENTED_PATTERNS = {".rb": r"\s*(?:def|class|module|attr_\w+) "}
INDENTED_SUFFIXES = (".pyx", ".yml", ".yaml")
MIGRATION_SUFFIXES = (".rb", ".php", ".cs", ".exs", ".kt")  # Their migrations are read line by line.


def _read_gemfile(text: str) -> Iterator[Dependency]:
    for name, options in re.findall(r"""(?m)^[ \t]*+gem[ (]++["']([\w.-]++)(.*)""", text):
        source = re.search(r"""\bgit(?:hub)?: *+["']([^"']++)""", options)
        yield Dependency(name, source[1] if source else "")


class Unparsed(Language):
    suffixes = tuple(COMMENT_PATTERNS)
    test_names = ("*_test.rb", "*_spec.rb", "*_test.exs")
    generated_endings = (".pb.cc", ".pb.h", ".g.dart", ".designer.cs")
    lock_files = ("packages.lock.json", "package.resolved", ".terraform.lock.hcl")
    manifests = {"Gemfile": _read_gemfile}
    print_calls = ("echo ",)
