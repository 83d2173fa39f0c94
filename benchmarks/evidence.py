"""Asking review-loop about sampled pins, in both of the ways that a pin can be checked."""

from collections.abc import Sequence

from clones import Clone, scratch_clone
from fingerprints import fingerprinted
from oracle import Oracle
from pins import Pin, lessons_file
from running import Answer, check_lessons

TYPED = "typed pin"
FINGERPRINT = "fingerprint alone"


def answers(clone: Clone, target: str, pins: Sequence[Pin]) -> dict[str, list[Answer]]:
    """Check the pins as typed, with the whole history, and then by fingerprint alone, in a clone of depth 1."""
    clone.check_out(target)
    clone.commit(lessons_file(pins))
    typed = check_lessons(clone.path, len(pins))[1]
    clone.commit(lessons_file(pins, fingerprinted(clone, pins)))
    with scratch_clone(clone.path, shallow=True) as shallow:
        return {TYPED: typed, FINGERPRINT: check_lessons(shallow.path, len(pins))[1]}


def describe(oracle: Oracle, target: str, pin: Pin, answers_by_method: dict[str, Answer]) -> str:
    """Show the lines then and now, so that a person can judge a disagreement."""
    trace = oracle.trace(pin)
    parts = [f"{pin}, checked at {target[:12]}", *_quote(oracle.lines(pin.commit, pin.path)[pin.start - 1 : pin.end])]
    if trace.path:
        parts.append(f"git diff leads to {trace.path}:{trace.new.start + 1}-{trace.new.stop}")
        parts += _quote(oracle.lines(target, trace.path)[trace.new][:20]) if trace.touched else []
    for method, answer in answers_by_method.items():
        parts.append(f"{method}: {answer.state}, {answer.path}:{answer.start}-{answer.end}")
        parts += _quote(oracle.lines(target, answer.path)[answer.start - 1 : answer.end]) if answer.active else []
    return "\n".join(parts)


def _quote(lines: list[str]) -> list[str]:
    return [f"    | {line[:160]}" for line in lines]
