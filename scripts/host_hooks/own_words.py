"""A why, a junior's review and their reasons must be what a person typed (R5, R11)."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.edits import patch_sides
from host_hooks.guard import is_planted, state_of
from host_hooks.reads import own_arguments
from host_hooks.shell import Command, documents
from host_hooks.typed import Typed

_LESSONS = "REVIEW-LESSONS.md"
_WHY_FIELD = re.compile(r"(?im)^[-*+] +[*_]*why[*_]*:[*_]*(.*(?:\n(?![-*+] |#|\s*$).*)*)")
_ASK = (
    "review-loop: that {what} is not what the person typed, so it was not recorded. It must be in their own words: do "
    "not write, complete, tidy or translate it. If they have given it, pass those words as they stand, written out in "
    "the command. If not, ask them, and wait for the answer."
)
_ASK_AGAIN = (
    "review-loop: only a second request from the junior releases the list, and they have not written since the first. "
    "Give them the hint, tell them that they can ask again, and wait."
)


def refusal_of(call: Mapping[str, Any], run: Sequence[Command]) -> str:
    typed = Typed(call.get("session_id", ""))
    if not typed.state["count"]:  # Nothing that was typed has been seen, so nothing can be told.
        return ""
    claims = list(_claims(call, run))
    for what, text in claims:
        if text is None or not typed.holds(text):
            return _ASK.format(what=what)
    for command in run:
        if (own_arguments(command) or [])[:2] == ["apprentice", "reveal"] and "--help" not in command.words:
            if typed.state.get("asked") == typed.state["count"]:
                return _ASK_AGAIN
            typed.state["asked"] = typed.state["count"]
    if any("reveal" in command.words for command in run):
        typed.save()
    with suppress(OSError):  # The command then says that nothing was checked.
        _leave_receipt(run, [text for what, text in claims if what == "why" and text])
    return ""


def _claims(call: Mapping[str, Any], run: Sequence[Command]) -> Iterator[tuple[str, str | None]]:
    """Each text that is put forward as a person's. None for one that cannot be seen from here."""
    given = call["tool_input"]
    for command in run:
        words = own_arguments(command) or []
        if words[:2] in (["lessons", "add"], ["findings", "override"]):
            yield from (("why", text) for text in _values(words, "--why"))
            yield from (("why", _content(name, command, call, run)) for name in _values(words, "--why-file"))
        elif words[:2] == ["apprentice", "judge"]:
            yield from (("reason", text) for text in _values(words, "--because"))
        elif words[:2] == ["apprentice", "submit"]:
            for before, word in zip(words[1:], words[2:]):  # noqa: B905, RUF007
                if before != "--format" and not re.fullmatch(r"--?\w[\w=-]*|--", word):
                    yield "review", _content(word, command, call, run) if word == "-" else word
        if words and command.is_unfinished and {"--why", "--because", "submit"} & set(words):
            yield "text", None
    if call["tool_name"] == "apply_patch" and _LESSONS in given["command"]:
        yield from _new_whys(*patch_sides(given["command"]))
    elif Path(given.get("file_path", "")).name == _LESSONS and call["tool_name"] != "Read":
        file = Path(call["cwd"], given["file_path"])
        old = new = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        for edit in given.get("edits", [given]):
            new = edit["content"] if "content" in edit else new.replace(edit["old_string"], edit["new_string"])
        yield from _new_whys(old, new)


def _new_whys(old: str, new: str) -> Iterator[tuple[str, str]]:
    known = [why.split() for why in _WHY_FIELD.findall(old)]
    return (("why", " ".join(why.split())) for why in _WHY_FIELD.findall(new) if why.split() not in known)


def _values(words: Sequence[str], option: str) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""]):  # noqa: B905
        if word.partition("=")[0] == option:
            yield following if word == option else word.partition("=")[2]


def _content(name: str, command: Command, call: Mapping[str, Any], run: Sequence[Command]) -> str | None:
    if name == "-" and not command.inputs:
        return "\n".join(documents(call["tool_input"]["command"])) or None
    file = command.path(command.inputs[0] if name == "-" else name)
    is_rewritten = any(each.path(output) == file for each in run for output in each.outputs)
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() and not is_rewritten else None


def _leave_receipt(run: Sequence[Command], whys: Sequence[str]) -> None:
    """So that the command can say that its why was checked. `review_loop.lessons.own_words` reads it."""
    folders = [path for command in run if own_arguments(command) for path in (command.folder, *command.folder.parents)]
    root = next((folder for folder in folders if (folder / ".git").exists()), None)
    if whys and root and not is_planted(state := state_of(root)):
        state.mkdir(parents=True, exist_ok=True)
        if not (state / ".gitignore").exists():
            (state / ".gitignore").write_text("*\n", encoding="ascii")
        digests = (hashlib.sha256(" ".join(why.split()).encode(errors="replace")).hexdigest() for why in whys)
        (state / "typed").write_text("\n".join(digests), encoding="ascii")
