"""Enough of what a person typed to tell whether a text is part of it: short digests of each three words in a row."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_hooks.conversation import file_of

MOST_MESSAGES = 10
MOST_WORDS = 10_000  # Of one message.
KEPT_SECONDS = 12 * 3600
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]")
_SENTENCE_END = re.compile(r"[.!?\u3002](?=\s|$)|\n")
_NEGATIONS = ("not", "never", "t")
# What a host sends in the person's place, such as a sub-agent's report.
_NOTICE = re.compile(r"(?s)<(task-notification|system-reminder|subagent_notification|teammate-message)\b.*")


class Typed:
    def __init__(self, conversation: str) -> None:
        self._file = Path(file_of(conversation))
        self.state: dict[str, Any] = {"key": os.urandom(16).hex(), "count": 0, "messages": []}
        with suppress(OSError, ValueError):
            if time.time() - self._file.stat().st_mtime < KEPT_SECONDS:
                self.state = json.loads(self._file.read_bytes())

    def add(self, text: str) -> None:
        words = _words(text)[:MOST_WORDS]
        # One or two words can only be told where they end a sentence.
        endings = [
            [*tail, "", ""][:3]
            for sentence in _SENTENCE_END.split(text)[:MOST_WORDS]
            for tail in (_words(sentence)[-2:], _words(sentence)[-1:])
        ]
        clauses = [_words(clause) for clause in re.split(r"[.!?,;:\n]", text)[:MOST_WORDS]]
        denied = [["!", *three[1:]] for clause in clauses for three in _threes(clause) if three[0] in _NEGATIONS]
        digests = {self._digest(three) for three in (*_threes(words), *endings, *denied)}
        self.state["messages"] = [*self.state["messages"], sorted(digests)][-MOST_MESSAGES:]
        self.state["count"] += 1

    def holds(self, text: str) -> bool:
        """Each sentence is a run of words from one message. Case and punctuation do not count."""
        messages = [set(each) for each in self.state["messages"]]
        sentences = filter(None, map(_words, _SENTENCE_END.split(text)))
        return all(any(self._is_in(words, message) for message in messages) for words in sentences)

    def save(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        part = self._file.with_suffix(f".{os.getpid()}")
        part.write_text(json.dumps(self.state), encoding="ascii")
        part.replace(self._file)
        for file in self._file.parent.iterdir():
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                    file.unlink()

    def _is_in(self, words: list[str], message: set[str]) -> bool:
        has_lost_a_not = self._digest(["!", *words[:2]]) in message
        return not has_lost_a_not and all(self._digest(three) in message for three in _threes(words))

    def _digest(self, words: Sequence[str]) -> str:
        text = " ".join(words).encode(errors="replace")
        return hashlib.blake2s(text, key=bytes.fromhex(self.state["key"]), digest_size=3).hexdigest()


def remember(text: str) -> None:
    event = json.loads(text)
    messages = [each for each in (_NOTICE.sub("", said) for said in _said(event)) if each.strip()]
    if messages and not event.get("agent_id"):
        typed = Typed(event["session_id"])
        for message in messages:
            typed.add(message)
        typed.save()


def _said(event: Mapping[str, Any]) -> Iterator[str]:
    if "prompt" in event:
        yield event["prompt"]
        return
    # An option that the person only picked is in the agent's words.
    questions = event["tool_input"]["questions"]
    offered = [option["label"] for question in questions for option in question.get("options", ())]
    answers = event["tool_response"].get("answers", {}).values()
    yield from (answer for answer in answers if not set(answer.split(", ")) <= {*", ".join(offered).split(", ")})


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _threes(words: list[str]) -> list[list[str]]:
    return [words[at : at + 3] for at in range(len(words) - 2)] or [[*words, "", ""][:3]]
