"""Checking whether a person typed a text. Their messages are stored only as short digests of word trigrams."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.acceptance import accepted_after
from host_hooks.folders import conversation_file

MAX_MESSAGES = 10
MAX_WORDS = 10_000  # Of one message.
RETENTION_SECONDS = 12 * 3600
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?\u3002](?=\s|$)|\n")
_NEGATIONS = ("not", "never", "t")
# What a host sends in the person's place, such as a sub-agent's report.
_HOST_NOTICE = re.compile(r"(?s)<(task-notification|system-reminder|subagent_notification|teammate-message)\b.*")


class TypedText:
    def __init__(self, conversation: str) -> None:
        self._file = Path(conversation_file(conversation))
        self.state: dict[str, Any] = {"key": os.urandom(16).hex(), "count": 0, "messages": []}
        with suppress(OSError, ValueError):
            if time.time() - self._file.stat().st_mtime < RETENTION_SECONDS:
                self.state = json.loads(self._file.read_bytes())

    @property
    def accepted(self) -> list[str]:
        """The ids of the drafts whose whys the person has accepted."""
        return list(self.state.get("accepted", ()))

    def add(self, text: str) -> None:
        words = _words(text)[:MAX_WORDS]
        # A text of one or two words has no trigram, and matches only the end of a sentence.
        endings = [
            [*tail, "", ""][:3]
            for sentence in _SENTENCE_END.split(text)[:MAX_WORDS]
            for tail in (_words(sentence)[-2:], _words(sentence)[-1:])
        ]
        clauses = [_words(clause) for clause in re.split(r"[.!?,;:\n]", text)[:MAX_WORDS]]
        negated = [["!", *rest] for clause in clauses for first, *rest in _trigrams(clause) if first in _NEGATIONS]
        digests = {self._digest(trigram) for trigram in (*_trigrams(words), *endings, *negated)}
        self.state["messages"] = [*self.state["messages"], sorted(digests)][-MAX_MESSAGES:]
        self.state["count"] += 1

    def contains(self, text: str) -> bool:
        """Whether each sentence is a run of words from one message, ignoring case and punctuation."""
        messages = [set(each) for each in self.state["messages"]]
        sentences = filter(None, map(_words, _SENTENCE_END.split(text)))
        return all(any(self._is_in(words, message) for message in messages) for words in sentences)

    def save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        temporary = self._file.with_suffix(f".{os.getpid()}")
        temporary.write_text(json.dumps(self.state), encoding="ascii")
        temporary.replace(self._file)
        for file in self._file.parent.iterdir():
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > RETENTION_SECONDS:
                    file.unlink()

    def _is_in(self, words: list[str], message: set[str]) -> bool:
        drops_a_negation = self._digest(["!", *words[:2]]) in message
        return not drops_a_negation and all(self._digest(trigram) in message for trigram in _trigrams(words))

    def _digest(self, words: Sequence[str]) -> str:
        text = " ".join(words).encode(errors="replace")
        return hashlib.blake2s(text, key=bytes.fromhex(self.state["key"]), digest_size=3).hexdigest()


def record_message(text: str) -> None:
    event = json.loads(text)
    messages = [each for each in (_HOST_NOTICE.sub("", typed) for typed in _messages(event)) if each.strip()]
    if event.get("agent_id") or not messages:
        return
    typed, offered = TypedText(event["session_id"]), _offered_options(event)
    for message in messages:
        # An option that the person only picked is in the agent's words, but to pick it is their own act.
        typed.state["accepted"] = accepted_after(message, typed.accepted)
        if not set(message.split(", ")) <= offered:
            typed.add(message)
    typed.save()


def _messages(event: Mapping[str, Any]) -> list[str]:
    return [event["prompt"]] if "prompt" in event else list(event["tool_response"].get("answers", {}).values())


def _offered_options(event: Mapping[str, Any]) -> set[str]:
    questions = event.get("tool_input", {}).get("questions", ())
    labels = (option["label"] for question in questions for option in question.get("options", ()))
    return {part for label in labels for part in label.split(", ")}


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _trigrams(words: list[str]) -> list[list[str]]:
    return [words[index : index + 3] for index in range(len(words) - 2)] or [[*words, "", ""][:3]]
