"""Enough of a shell's grammar to see which programs a command line runs, on what, and from which folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_HERE_DOCUMENT = re.compile(r"(?ms)^([^\n]*?)<<-?[ \t]*(['\"]?)\\?(\w+)\2([^\n]*)\n(.*?)^[ \t]*\3$")
_TOKEN = re.compile(
    r"""(?P<skip>[ \t\r]+|\\\n|\#[^\n]*|\d*[<>]&[\d-]+)|(?P<target>(?:\d*|&)>[>|]?)|(?P<source><+)"""
    r"""|(?P<end>[;&|()`\n]|\$\()"""
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;&|()<>`'"\\$])+)""",
    re.DOTALL,
)
_QUOTED_PART = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\([^\w.])""", re.DOTALL)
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
    is_run_by_xargs: bool  # So it has more arguments than `words`.
    has_substitution: bool  # The next command is in `$(...)` or backticks, and supplies more arguments.

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    def path(self, word: str) -> Path:
        word = re.sub(r"^\$\{?PWD\}?", ".", word.replace("\0", ""))
        return Path(os.path.realpath(self.folder / os.path.expandvars(os.path.expanduser(word))))


def program_name(program: str) -> str:
    return re.split(r"[\\/]", program)[-1].lower().removesuffix(".exe")


def parse_commands(line: str, folder: Path) -> Iterator[Command]:
    parts: dict[str, list[str]] = {"word": [], "source": [], "target": []}
    role, outer_folders = "word", []
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(_inline_or_drop_here_document, line) + "\n"):
        if token.lastgroup in ("source", "target"):
            role = token.lastgroup
        elif token.lastgroup == "word":
            parts[role].append(_QUOTED_PART.sub(lambda part: "".join(part.groups("")), token[0]))
            role = "word"
            for part in _QUOTED_PART.finditer(token[0]):
                for inner in re.findall(r"(?<!\\)(?:\$\(.*\)|`[^`]*`)", part[2] or ""):
                    yield from parse_commands(inner, folder)
        elif token.lastgroup == "end":
            words = _strip_wrappers(parts["word"])
            command = Command(
                words=words,
                inputs=parts["source"],
                outputs=parts["target"],
                folder=folder,
                is_run_by_xargs="xargs" in parts["word"][: len(parts["word"]) - len(words)],
                has_substitution=bool(words) and token[0] in ("$(", "`"),
            )
            if command.program in ("cd", "pushd"):
                folder = command.path(words[-1] if words[1:] else "~")
            elif any(parts.values()):
                yield command
            for script in words[1:] if command.program in _SHELLS else ():
                yield from parse_commands(script, folder)
            if token[0].endswith("("):
                outer_folders.append(folder)
            elif token[0] == ")" and outer_folders:
                folder = outer_folders.pop()
            parts, role = {"word": [], "source": [], "target": []}, "word"


def here_documents(line: str) -> list[str]:
    return [match[5] for match in _HERE_DOCUMENT.finditer(line)]


def _inline_or_drop_here_document(match: re.Match[str]) -> str:
    """A here-document is only text, unless a shell or an interpreter is to run it."""
    start, _, _, rest, body = match.groups()
    programs = {command.program for command in parse_commands(start + rest, Path())}
    if programs & _SHELLS:
        return f"{start}{rest}\n{body}"
    if any(re.fullmatch(r"python[\d.]*|node|ruby|perl|apply_patch", program) for program in programs):
        return "{} '{}'{}".format(start, body.replace("'", '"'), rest)
    return start + rest


def _strip_wrappers(words: list[str]) -> list[str]:
    start, is_wrapped = 0, False
    while start < len(words):
        word, after = words[start], words[start + 1 : start + 2]
        if program_name(word) in _RUNNERS and after in (["run"], ["exec"]):
            start += 1
        elif word == "command" and after == ["-v"]:
            break
        elif is_wrapped and re.match(r"[-\d]", word):
            if word in _TAKES_A_VALUE:
                start += 1
        elif program_name(word) not in _WRAPPERS and word not in _KEYWORDS and not re.match(r"\w+=", word):
            break
        start, is_wrapped = start + 1, True
    return words[start:]
