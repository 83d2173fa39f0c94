"""Whether a tool call would show the changed code, which a spec review hides until its checks are sealed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from host_hooks.shell import Command, program_name
from host_hooks.spec_guard import SpecGuard

# Programs that print none of a file's content.
_NO_CONTENT = {"ls", "stat", "wc", "test", "[", "[[", "echo", "printf", "mkdir", "touch", "basename", "dirname"}
_NO_CONTENT |= {"realpath", "tree", "du", "file", "which", "apply_patch"}
_SEARCHERS = {"rg", "ag", "ack", "ugrep", "rgrep"}
_RECURSIVE = {"grep", "egrep", "fgrep", "diff"}
_VALUE_OPTIONS = {"-e", "-f", "-g", "-t", "-T", "-A", "-B", "-C", "-m", "--glob", "--type", "--include", "--regexp"}
_TEST_RUNNERS = (
    r"(?:python[\d.]* -m )?(?:pytest|unittest|tox|nox|vitest|jest)\b|(?:npm|pnpm|yarn|go|cargo|make) (?:run )?test\b"
)
_GIT_VIEWERS = r"diff|show|difftool|diff-tree|diff-index|diff-files|range-diff|format-patch|cat-file|archive|grep"
_PATCH_FLAGS = r"-[a-z]*p[a-z]*|-u|-[UL].*|-c|--cc|--patch.*|--unified.*|--(?:word|remerge)-diff.*|--color-words.*"
_NAMES_ONLY = r"--(?:stat.*|numstat|shortstat|name-only|name-status|no-patch|quiet)|-s"


def first_hidden(paths: Iterable[Path], guard: SpecGuard, *, deep: bool = False) -> Path | None:
    """A hidden file that is one of these paths or, if `deep`, is under one."""
    for path in paths:
        if path in guard.hidden:
            return path
        if deep and (under := [file for file in guard.hidden if path in file.parents]):
            return min(under)
    return None


def hidden_in_search(folder: Path, patterns: Sequence[str], guard: SpecGuard) -> Path | None:
    """A hidden file that a search of this folder would reach, when limited to these file patterns."""
    is_plain = patterns and not any(re.search(r"[!{,/ ]", pattern.removeprefix("**/")) for pattern in patterns)
    matching = {
        file
        for file in guard.hidden
        if not is_plain or any(fnmatch(file.name, pattern.removeprefix("**/")) for pattern in patterns)
    }
    return first_hidden([folder], guard._replace(hidden=frozenset(matching)), deep=True)


def revealed_by(commands: Sequence[Command], guard: SpecGuard) -> str | None:
    """Name the file or the command through which this command line would show the code, if any."""
    for index, command in enumerate(commands):
        redirected = first_hidden(_expand_paths(command, command.inputs, guard), guard)
        found = redirected or _revealed_by_command(command, commands[:index], guard)
        if command.has_substitution and command.program not in _NO_CONTENT:
            found = found or next((_hidden_listed_by(each, guard) for each in commands[index + 1 : index + 2]), None)
        if found:
            return found if isinstance(found, str) else found.as_posix().removeprefix(f"{guard.root.as_posix()}/")
    return None


def review_loop_arguments(command: Command) -> list[str] | None:
    """The arguments that this command gives to review-loop, or None if it runs something else."""
    for index, word in enumerate(command.words[:4]):
        if program_name(word) in ("review-loop", "review_loop") and (index == 0 or command.program.startswith("py")):
            return command.words[index + 1 :]
    return None


def _revealed_by_command(command: Command, earlier: Sequence[Command], guard: SpecGuard) -> Path | str | None:
    program, arguments = command.program, command.words[1:]
    is_in_repo = guard.root in (command.folder, *command.folder.parents)
    if (own := review_loop_arguments(command)) is not None:
        return f"`review-loop {own[0]}`" if is_in_repo and own[:1] in (["route"], ["mutate"], ["review"]) else None
    if program == "git":
        return _revealed_by_git(command, guard)
    line = " ".join([program, *arguments])
    if is_in_repo and re.match(r"(?:gh|glab) (?:pr|mr) diff|gh api .*pulls/\d+/files", line):
        return "the pull request's diff"
    if is_in_repo and re.match(_TEST_RUNNERS, line):
        return "test failures quote it"
    if program == "find":
        runs = map(program_name, re.findall(r"\0-exec(?:dir)?\0([^\0]+)", "\0".join(command.words)))
        return _hidden_listed_by(command, guard) if set(runs) - _NO_CONTENT else None
    if program in _NO_CONTENT or (program == "rg" and "--files" in arguments):
        return None
    if command.is_run_by_xargs:
        return next(filter(None, (_hidden_listed_by(each, guard) for each in earlier)), None)
    is_recursive = any(re.fullmatch(r"-[a-zA-Z]*[rR][a-zA-Z]*|--(?:dereference-)?recursive", w) for w in arguments)
    if program in _SEARCHERS or (program in _RECURSIVE and is_recursive):
        return _revealed_by_search(command, arguments, guard)
    if program.endswith("grep") and not {"-e", "-f"} & set(arguments):
        return first_hidden(_expand_paths(command, _operands(arguments)[1:], guard), guard)
    quoted = [name for word in arguments for name in re.findall(r"""["']([^"'\n]{1,300})["']""", word)]
    values = [word.partition("=")[2] for word in arguments if "=" in word]
    return first_hidden(_expand_paths(command, [*command.words, *quoted, *values], guard), guard)


def _revealed_by_git(command: Command, guard: SpecGuard) -> Path | str | None:
    words = command.words[1:]
    while words and words[0].startswith("-"):
        if words[0] == "-C" and words[1:]:
            command = command._replace(folder=command.path(words[1]))
        words = words[2 if words[0] in ("-C", "-c") else 1 :]
    if not words or guard.root not in (command.folder, *command.folder.parents):
        return None
    verb, *arguments = words
    if verb in ("blame", "annotate"):
        return first_hidden(_expand_paths(command, arguments, guard), guard)
    asks_for_patch = any(re.fullmatch(_PATCH_FLAGS, word) for word in arguments)
    is_names_only = any(re.fullmatch(_NAMES_ONLY, word) for word in arguments)
    prints_by_default = re.fullmatch(_GIT_VIEWERS, verb) and not is_names_only
    is_verbose = verb in ("status", "commit") and {"-v", "-vv", "--verbose"} & set(arguments)
    may_patch = re.fullmatch(f"{_GIT_VIEWERS}|log|whatchanged|reflog|stash|add|checkout|restore|reset", verb)
    if not (prints_by_default or is_verbose or (asks_for_patch and may_patch)):
        return None
    operands = _operands(arguments)
    if "--" in arguments and (pathspecs := arguments[arguments.index("--") + 1 :]):
        is_plain = not any(re.search(r"^:|[*?[]", word) for word in pathspecs)
        return first_hidden(map(command.path, pathspecs), guard, deep=True) if is_plain else f"`git {verb}`"
    if verb in ("show", "cat-file") and operands and all(":" in word for word in operands):
        names = [word.partition(":")[2] for word in operands]
        paths = [command.path(name) if name[:2] in ("./", "..") else guard.root / name for name in names]
        return first_hidden(paths, guard)
    return _revealed_by_search(command, arguments, guard) if verb == "grep" else f"`git {verb}`"


def _revealed_by_search(command: Command, arguments: list[str], guard: SpecGuard) -> Path | None:
    has_pattern = command.program != "diff" and not {"-e", "-f", "--regexp"} & set(arguments)
    operands = _operands(arguments)
    named = _expand_paths(command, operands[1:] if has_pattern else operands, guard)
    places = [path for path in named if path.exists() or path in guard.hidden] or [command.folder]
    patterns = re.findall(r"(?:^|\0)(?:--include|--glob|-g)[=\0]([^\0]+)", "\0".join(arguments))
    return next(filter(None, (hidden_in_search(place, patterns, guard) for place in places)), None)


def _hidden_listed_by(lister: Command, guard: SpecGuard) -> Path | None:
    """A hidden file whose name this command could hand to another."""
    if lister.program not in ("find", "fd", "ls", "git", "rg", "grep", "echo", "printf"):
        return None
    if lister.program == "git" and {"rev-parse", "merge-base", "branch", "config"} & set(lister.words):
        return None
    named = [path for path in _expand_paths(lister, _operands(lister.words[1:]), guard) if path.exists()]
    return first_hidden(named or [lister.folder], guard, deep=True)


def _operands(arguments: list[str]) -> list[str]:
    after_values = {index + 1 for index, word in enumerate(arguments) if word in _VALUE_OPTIONS}
    return [word for index, word in enumerate(arguments) if index not in after_values and not word.startswith("-")]


def _expand_paths(command: Command, words: Iterable[str], guard: SpecGuard) -> Iterator[Path]:
    """Yield the paths that these words name. A glob expands to the hidden files, and their folders, that it matches."""
    for word in words:
        if not 0 < len(word) < 250 or re.search(r"[\0\n]", word):
            continue
        braces = re.fullmatch(r"(.*?)\{([^{}]*,[^{}]*)\}(.*)", word)
        for name in [braces[1] + each + braces[3] for each in braces[2].split(",")] if braces else [word]:
            path = command.path(name)
            yield path
            if re.search(r"[*?[]", name):
                pattern = str(path).replace(f"**{os.sep}", "*")
                known = {each for file in guard.hidden for each in (file, *file.parents)}
                deep_enough = (each for each in known if "**" in name or len(each.parts) == len(path.parts))
                yield from (each for each in deep_enough if fnmatch(str(each), pattern))
