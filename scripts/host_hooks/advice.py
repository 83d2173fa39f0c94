"""Choosing which of a call's lessons to show, given those that the agent has already seen."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bootstrap import SCRIPTS

MAX_SHOWN = 5
MAX_NAMED = 10
_MISTAKE = 1  # The nearness of a trigger's match, or of an edit of the lesson's own lines.
_SHOWN_IN_FULL = 0  # As a nearness, this is lower than any edit's, so the lesson is not shown again.


class Notice(NamedTuple):
    """A lesson that bears on an edit. The fields are those of `review_loop.install.edit_hook.notices.EditNotice`."""

    key: str
    nearness: int  # Larger for edits further from the lesson.
    stops: bool  # Whether it blocks the edit.
    is_related: bool
    path: str
    heading: str
    text: str
    reminder: str


class Advice(NamedTuple):
    text: str = ""
    stops: bool = False


class Wording(NamedTuple):
    opening: str
    next_step: str


STOPPED = Wording(
    "review-loop: this edit was not made yet. First read what the team has recorded about the code that it changes.",
    "Next: if the edit keeps to the active lessons, send it again as it is; they will not stop it twice. If it goes "
    "against one, change it, or tell the person and let them decide. Check any edit that you sent along with it too.",
)
WITH_AN_EDIT = Wording(
    "review-loop: about the team's lessons for the code that you are editing.",
    "Next: keep to the active lessons, in this edit and in later ones.",
)
AFTER_A_COMMAND = Wording(
    "review-loop: code changed while that command ran. Read what the team has recorded about it.",
    "Next: check the edit against the active lessons. If it goes against one, correct it, or tell the person and let "
    "them decide.",
)


def compose_advice(notices: Sequence[Notice], history: dict[str, int], wording: Wording, may_stop: bool) -> Advice:
    """Choose among `notices`, which are best first, and add them to `history`. A second call with them stops nothing.

    A lesson is shown once, and once more at the first edit that looks like its very mistake. After that, the same
    mistake in another file gets one line. A lesson that did not fit returns, as context, when an edit comes nearer.
    """
    new: dict[str, Notice] = {}
    reminders = []
    for each in notices:
        if each.nearness < history.get(_history_key(each), each.nearness + 1):
            new.setdefault(each.key, each)
        elif each.nearness == _MISTAKE and f"{each.key} in {each.path}" not in history:
            reminders.append(each.reminder)
    history.update({f"{each.key} in {each.path}": _SHOWN_IN_FULL for each in notices if each.nearness == _MISTAKE})
    shown = list(new.values())[:MAX_SHOWN]
    rest = [each for each in list(new.values())[MAX_SHOWN:] if not each.is_related]
    if not shown and not reminders:
        return Advice()
    stops = may_stop and any(each.stops and _history_key(each) not in history for each in new.values())
    for each in rest:
        history[_history_key(each)] = each.nearness
        history[each.key] = min(each.nearness, history.get(each.key, each.nearness))
    for each in shown:
        history[each.key] = history[_history_key(each)] = _SHOWN_IN_FULL
    opening, next_step = STOPPED if stops else wording
    parts = [opening, *(each.text for each in shown), *reminders[: MAX_SHOWN - len(shown)], *_name(rest), next_step]
    return Advice("\n\n".join(parts), stops)


def lookup_command(paths: Sequence[str]) -> str:
    return shlex.join(["python3", os.path.join(SCRIPTS, "review-loop"), "lessons", "for", *paths])


def _history_key(notice: Notice) -> str:
    return f"{notice.key} at its mistake" if notice.nearness == _MISTAKE else notice.key


def _name(rest: Sequence[Notice]) -> Iterator[str]:
    if rest:
        paths = list(dict.fromkeys(each.path for each in rest))[:MAX_SHOWN]
        opening = f"{len(rest):,} more. To read them, run: {lookup_command(paths)}"
        yield "\n".join([opening, *(each.heading for each in rest[:MAX_NAMED])])
