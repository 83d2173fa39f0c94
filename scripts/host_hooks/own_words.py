"""A why, a junior's review and their reasons must be what a person typed, or accepted as it is (R5, R11)."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.acceptance import draft_id
from host_hooks.edits import patch_sides
from host_hooks.hidden_reads import review_loop_arguments
from host_hooks.shell import Command, here_documents
from host_hooks.spec_guard import is_untrusted, local_state_folder
from host_hooks.typed_text import TypedText

_LESSONS_FILE = "REVIEW-LESSONS.md"
_TEACHING = (["lessons", "add"], ["findings", "override"])
_PRINTERS = ("echo", "printf")
_WHY_FIELD = re.compile(r"(?im)^[-*+] +[*_]*why[*_]*:[*_]*(.*(?:\n(?![-*+] |#|\s*$).*)*)")
_NOT_TYPED_REFUSAL = (
    "review-loop: that {what} is not what the person typed, so it was not recorded. It must be in their own words: do "
    "not write, complete, tidy or translate it. If they have given it, pass those words as they stand, written out in "
    "the command. If not, ask them, and wait for the answer."
)
_NOT_ACCEPTED_REFUSAL = (
    "review-loop: the person has not accepted the why of {draft}, so it was not recorded. Only they can. Show them "
    "that why in full, with its teacher and the file that it came from, and wait. They accept it by typing `accept` "
    "and its id, or the ids of several. Then run this again, with the id written out."
)
_REVEAL_REFUSAL = (
    "review-loop: only a second request from the junior releases the list, and they have not written since the first. "
    "Give them the hint, tell them that they can ask again, and wait."
)


def check_own_words(call: Mapping[str, Any], commands: Sequence[Command]) -> str:
    typed = TypedText(call.get("session_id", ""))
    drafts = list(_drafts_to_accept(commands, call["tool_input"].get("command", "")))
    for draft in drafts:
        if draft not in typed.accepted:
            return _NOT_ACCEPTED_REFUSAL.format(draft=draft or "that draft")
    if not typed.state["count"]:  # No message was recorded, so there is nothing to compare with.
        return ""
    texts = list(_attributed_texts(call, commands))
    for what, text in texts:
        if text is None or not typed.contains(text):
            return _NOT_TYPED_REFUSAL.format(what=what)
    for command in commands:
        if (review_loop_arguments(command) or [])[:2] == ["apprentice", "reveal"] and "--help" not in command.words:
            if typed.state.get("asked") == typed.state["count"]:
                return _REVEAL_REFUSAL
            typed.state["asked"] = typed.state["count"]
    if any("reveal" in command.words for command in commands):
        typed.save()
    with suppress(OSError):  # The command then says that nothing was checked.
        _record_checked_whys(commands, [*drafts, *(text for what, text in texts if what == "why" and text)])
    return ""


def _teaching_arguments(command: Command) -> list[str]:
    """review-loop's arguments. A command that teaches is also known behind `uvx`, a variable or an alias."""
    words = command.words
    starts = (at for at in range(1, len(words)) if words[at : at + 2] in _TEACHING and command.program not in _PRINTERS)
    return review_loop_arguments(command) or words[next(starts, len(words)) :]


def _drafts_to_accept(commands: Sequence[Command], line: str) -> Iterator[str]:
    """Yield the id of each draft whose why a command would accept, or "" if the id is not written out."""
    for command in commands:
        words = _teaching_arguments(command)
        has_unseen_words = command.has_substitution or command.is_run_by_xargs
        may_expand = words[:2] in _TEACHING and (has_unseen_words or any(word.startswith("$") for word in words))
        if "--accept-why" in words or (may_expand and "--accept-why" in line and not _gives_why(words)):
            yield from map(draft_id, list(_option_values(words, "--draft")) or [""])
            if has_unseen_words:
                yield ""


def _gives_why(words: Sequence[str]) -> bool:
    return any(word.partition("=")[0] in ("--why", "--why-file") for word in words)


def _attributed_texts(call: Mapping[str, Any], commands: Sequence[Command]) -> Iterator[tuple[str, str | None]]:
    """Yield the kind and the text of all that the call presents as a person's words. Unreadable text is None."""
    tool_input = call["tool_input"]
    for command in commands:
        words = _teaching_arguments(command)
        if words[:2] in _TEACHING:
            yield from (("why", text) for text in _option_values(words, "--why"))
            for name in _option_values(words, "--why-file"):
                yield "why", _file_or_stdin(name, command, call, commands)
        elif words[:2] == ["apprentice", "judge"]:
            yield from (("reason", text) for text in _option_values(words, "--because"))
        elif words[:2] == ["apprentice", "submit"]:
            for before, word in zip(words[1:], words[2:]):  # noqa: B905, RUF007
                if before != "--format" and not re.fullmatch(r"--?\w[\w=-]*|--", word):
                    yield "review", _file_or_stdin(word, command, call, commands) if word == "-" else word
        if words and command.has_substitution and {"--why", "--because", "submit"} & set(words):
            yield "text", None
    if call["tool_name"] == "apply_patch" and _LESSONS_FILE in tool_input["command"]:
        yield from _new_whys(*patch_sides(tool_input["command"]))
    elif Path(tool_input.get("file_path", "")).name == _LESSONS_FILE and call["tool_name"] != "Read":
        file = Path(call["cwd"], tool_input["file_path"])
        old = new = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        for edit in tool_input.get("edits", [tool_input]):
            new = edit["content"] if "content" in edit else new.replace(edit["old_string"], edit["new_string"])
        yield from _new_whys(old, new)


def _new_whys(old: str, new: str) -> Iterator[tuple[str, str]]:
    known = [why.split() for why in _WHY_FIELD.findall(old)]
    return (("why", " ".join(why.split())) for why in _WHY_FIELD.findall(new) if why.split() not in known)


def _option_values(words: Sequence[str], option: str) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""]):  # noqa: B905
        if word.partition("=")[0] == option:
            yield following if word == option else word.partition("=")[2]


def _file_or_stdin(name: str, command: Command, call: Mapping[str, Any], commands: Sequence[Command]) -> str | None:
    if name == "-" and not command.inputs:
        return "\n".join(here_documents(call["tool_input"]["command"])) or None
    file = command.path(command.inputs[0] if name == "-" else name)
    is_rewritten = any(each.path(output) == file for each in commands for output in each.outputs)
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() and not is_rewritten else None


def _record_checked_whys(commands: Sequence[Command], whys: Sequence[str]) -> None:
    """Let the command say that its why was checked. `review_loop.lessons.own_words` reads the file."""
    started_in = [command.folder for command in commands if _teaching_arguments(command)]
    folders = [path for folder in started_in for path in (folder, *folder.parents)]
    root = next((folder for folder in folders if (folder / ".git").exists()), None)
    if whys and root and not is_untrusted(state := local_state_folder(root)):
        state.mkdir(parents=True, exist_ok=True)
        if not (state / ".gitignore").exists():
            (state / ".gitignore").write_text("*\n", encoding="ascii")
        digests = (hashlib.sha256(" ".join(why.split()).encode(errors="replace")).hexdigest() for why in whys)
        (state / "typed").write_text("\n".join(digests), encoding="ascii")
