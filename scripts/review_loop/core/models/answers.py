"""Separating a model's final answer from reasoning that a server has left in the same text."""

import json
import re

_NAMES = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratch_?pad|draft|inner_monologue)"
_OPENS = (
    rf"<{_NAMES}(?: [^<>\n]{{0,100}})?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>(?:analysis|commentary)|<\|channel>thought"
)
_CLOSES = rf"</{_NAMES}\s*>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
# A server that strips special tokens leaves `assistantfinal` of the final channel's header.
_FINAL = r"<\|channel\|>final(?:[^\n{]{0,40}?<\|message\|>)?|assistantfinal|\[BEGIN FINAL RESPONSE\]"
_TOKEN = re.compile(rf'(?P<json>\{{\s*")|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<final>{_FINAL})', re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)
_MOST_BROKEN = 500  # Each failure to decode costs a pass over the text.


def final_text(reply: str) -> str | None:
    """The reply without its reasoning, or None if it ends while the model is still reasoning.

    Many chat templates put the opening tag in the prompt, so a closing tag alone discards all that precedes it.
    A tag inside a JSON object is part of that object: a finding may quote one from the code.
    """
    kept: list[str] = []
    kept_from, at, is_reasoning, broken = 0, 0, False, 0
    while token := _TOKEN.search(reply, at):
        at = token.end()
        if token["json"]:
            try:
                at = _DECODER.raw_decode(reply, token.start())[1] if broken < _MOST_BROKEN else at
            except (ValueError, RecursionError):
                broken += 1
        elif _is_only_mentioned(token):
            continue
        elif not token["opens"]:
            if token["final"] or not is_reasoning:
                kept.clear()
            kept_from, is_reasoning = at, False
        elif not is_reasoning:
            kept.append(reply[kept_from : token.start()])
            is_reasoning = True
    return None if is_reasoning else "\n".join([*kept, reply[kept_from:]])


def _is_only_mentioned(tag: re.Match[str]) -> bool:
    """Whether the tag is quoted, or is a word in a sentence."""
    before, after = tag.string[max(0, tag.start() - 2) : tag.start()], tag.string[tag.end() : tag.end() + 2]
    if before.endswith(("`", '"', "'")) and after.startswith((before[-1], '\\"')) and before != "``":
        return True
    return bool(re.fullmatch(r"\S ", before) and re.match(r" [a-z]|[.,;:)]", after))
