"""Enough of a shell's grammar to see which programs a command line runs, on what, and from which folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_DOCUMENT = re.compile(r"(?ms)^([^\n]*?)<<-?[ \t]*(['\"]?)\\?(\w+)\2([^\n]*)\n(.*?)^[ \t]*\3$")
_TOKEN = re.compile(
    r"""(?P<skip>[ \t\r]+|\\\n|\#[^\n]*|\d*[<>]&[\d-]+)|(?P<target>(?:\d*|&)>[>|]?)|(?P<source><+)"""
    r"""|(?P<end>[;&|()`\n]|\$\()"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+)""",
    re.DOTALL,
)
_PIECE = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\([^\w.])""", re.DOTALL)
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "eval", "pwsh", "powershell"}
_KEYWORDS = {"if", "then", "else", "elif", "while", "until", "do", "!", "{", "}"}
_WRAPPERS = {"sudo", "doas", "env", "command", "exec", "time", "timeout", "nice", "nohup", "xargs", "npx", "bunx"}
_TAKES_A_VALUE = {"-u", "-I", "-n", "-P", "-s", "-k"}
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "pnpm"}


class Command(NamedTuple):
    words: list[str]  # From the program on, without wrappers such as `sudo`.
    inputs: list[str]  # Files after `<`.
    outputs: list[str]  # Files after `>`.
    folder: Path
    is_fed: bool  # `xargs` gives it more arguments.
    is_unfinished: bool  # The next command, in `$(...)` or backticks, gives it more.

    @property
    def program(self) -> str:
        return name_of(self.words[0]) if self.words else ""

    def path(self, word: str) -> Path:
        word = re.sub(r"^\$\{?PWD\}?", ".", word.replace("\0", ""))
        return Path(os.path.realpath(self.folder / os.path.expandvars(os.path.expanduser(word))))


def name_of(program: str) -> str:
    return re.split(r"[\\/]", program)[-1].lower().removesuffix(".exe")


def commands(line: str, folder: Path) -> Iterator[Command]:
    parts: dict[str, list[str]] = {"word": [], "source": [], "target": []}
    slot, outer = "word", []
    for token in _TOKEN.finditer(_DOCUMENT.sub(_without_document, line) + "\n"):
        if token.lastgroup in ("source", "target"):
            slot = token.lastgroup
        elif token.lastgroup == "word":
            parts[slot].append(_PIECE.sub(lambda piece: "".join(piece.groups("")), token[0]))
            slot = "word"
            for piece in _PIECE.finditer(token[0]):
                for inner in re.findall(r"(?<!\\)(?:\$\(.*\)|`[^`]*`)", piece[2] or ""):
                    yield from commands(inner, folder)
        elif token.lastgroup == "end":
            words = _unwrapped(parts["word"])
            is_fed = "xargs" in parts["word"][: len(parts["word"]) - len(words)]
            command = Command(
                words, parts["source"], parts["target"], folder, is_fed, bool(words) and token[0] in ("$(", "`")
            )
            if command.program in ("cd", "pushd"):
                folder = command.path(words[-1] if words[1:] else "~")
            elif any(parts.values()):
                yield command
            for script in words[1:] if command.program in _SHELLS else ():
                yield from commands(script, folder)
            if token[0].endswith("("):
                outer.append(folder)
            elif token[0] == ")" and outer:
                folder = outer.pop()
            parts, slot = {"word": [], "source": [], "target": []}, "word"


def documents(line: str) -> list[str]:
    """The text of each here-document."""
    return [found[5] for found in _DOCUMENT.finditer(line)]


def _without_document(found: re.Match[str]) -> str:
    """A here-document is only text, unless a shell or an interpreter is to run it."""
    start, _, _, rest, body = found.groups()
    programs = {command.program for command in commands(start + rest, Path())}
    if programs & _SHELLS:
        return f"{start}{rest}\n{body}"
    if any(re.fullmatch(r"python[\d.]*|node|ruby|perl|apply_patch", program) for program in programs):
        return "{} '{}'{}".format(start, body.replace("'", '"'), rest)
    return start + rest


def _unwrapped(words: list[str]) -> list[str]:
    start, is_wrapped = 0, False
    while start < len(words):
        word, after = words[start], words[start + 1 : start + 2]
        if name_of(word) in _RUNNERS and after in (["run"], ["exec"]):
            start += 1
        elif word == "command" and after == ["-v"]:
            break
        elif is_wrapped and re.match(r"[-\d]", word):
            start += word in _TAKES_A_VALUE
        elif name_of(word) not in _WRAPPERS and word not in _KEYWORDS and not re.match(r"\w+=", word):
            break
        start, is_wrapped = start + 1, True
    return words[start:]
