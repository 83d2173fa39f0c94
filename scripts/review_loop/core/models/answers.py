"""Finding a model's final answer in its reply, apart from any reasoning, drafts and quotations (R8).

An answer is JSON in the reply's text, not a tool call or a schema-bound output. That is the one form that every back
end can give, and local servers ignore the others.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from review_loop.core.text import shorten

_MAX_CHARACTERS = 2_000_000
_MAX_DECODE_ATTEMPTS = 500  # Each failure to decode costs a pass over the text.
_TAGS = r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflection|scratch_?pad|draft|inner_monologue)"
_OPENS = (  # Tags with which models start their reasoning. `_CLOSES` has those that end it.
    rf"<{_TAGS}(?: [^<>\n]{{0,100}})?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>(?:analysis|commentary)|<\|channel>thought"
)
_CLOSES = rf"</{_TAGS}\s*>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
# A server that strips special tokens leaves `assistantfinal` of the final channel's header.
_FINAL = r"<\|channel\|>final(?:[^\n{]{0,40}?<\|message\|>)?|assistantfinal|\[BEGIN FINAL RESPONSE\]"
_TOKEN = re.compile(rf'(?P<json>\{{\s*")|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|(?P<final>{_FINAL})', re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_OBJECT_OR_LIST_START = re.compile(r'(?:\[\s*)?\{\s*"')
_WRAPPING = re.compile(r"(?:\s|```\w*+|<[^<>]*>)*+")  # Code fences, and tags such as <answer>.


class MalformedAnswer(Exception):
    """The message is sent to the model when it is asked again."""


class JsonSpan(NamedTuple):
    value: Any
    start: int
    end: int


def final_text(reply: str) -> str | None:
    """Return the reply without its reasoning, or None if it ends while the model is still reasoning.

    Many chat templates put the opening tag in the prompt, so a closing tag alone discards all that precedes it.
    A tag inside a JSON object is part of that object: a finding may quote one from the code.
    """
    kept, decoder = list[str](), json.JSONDecoder(strict=False)
    kept_from, position, is_reasoning, failures = 0, 0, False, 0
    while token := _TOKEN.search(reply, position):
        position = token.end()
        if token["json"]:
            try:
                position = decoder.raw_decode(reply, token.start())[1] if failures < _MAX_DECODE_ATTEMPTS else position
            except (ValueError, RecursionError):
                failures += 1
        elif _is_only_mentioned(token):
            continue
        elif not token["opens"]:
            if token["final"] or not is_reasoning:
                kept.clear()
            kept_from, is_reasoning = position, False
        elif not is_reasoning:
            kept.append(reply[kept_from : token.start()])
            is_reasoning = True
    return None if is_reasoning else "\n".join([*kept, reply[kept_from:]])


def require_final_text(reply: str) -> str:
    if len(reply) > _MAX_CHARACTERS:
        raise MalformedAnswer(f"The answer is over the limit of {_MAX_CHARACTERS:,} characters.")
    if (text := final_text(reply)) is None:
        raise MalformedAnswer("It ends inside your reasoning, with no final answer.")
    return text


def answer_field(reply: str, key: str) -> Any:
    """Return this key's value in the reply's final JSON object, or raise MalformedAnswer."""
    return final_objects(require_final_text(reply), key)[-1].value[key]


def final_objects(text: str, key: str) -> list[JsonSpan]:
    if found := final_json(text, lambda value: key in value, key=key):
        return found
    raise MalformedAnswer(f"The answer holds no JSON object with the key `{key}`.")


def final_json(text: str, is_answer: Callable[[Any], bool], *, key: str = "", lists: bool = False) -> list[JsonSpan]:
    """Return the last JSON object that `is_answer` accepts, with any that come straight before it.

    Each must start a line or end the text, since one inside a sentence may be quoted from the change. With `lists`, a
    list of objects counts too. Invalid JSON that starts a line and names `key` raises MalformedAnswer.
    """
    decoder = json.JSONDecoder(parse_constant=str, strict=False, object_pairs_hook=_refuse_repeated_keys)
    found, position = list[JsonSpan](), 0
    for _ in range(_MAX_DECODE_ATTEMPTS):
        if not (opening := (_OBJECT_OR_LIST_START if lists else _OBJECT_START).search(text, position)):
            return found
        start = opening.start()
        starts_line = _WRAPPING.fullmatch(text[text.rfind("\n", 0, start) + 1 : start][-100:])
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if key and starts_line and f'"{key}"' in text[start : start + 200]:
                raise MalformedAnswer(f"The JSON is not valid: {shorten(str(error), 100)}.") from None
            position = opening.end()
            continue
        follows_answer = bool(found and _WRAPPING.fullmatch(text, found[-1].end, start))
        if is_answer(value) and (starts_line or follows_answer or _WRAPPING.fullmatch(text, position)):
            found = [*(found if follows_answer else ()), JsonSpan(value, start, position)]
    raise MalformedAnswer("The answer holds too many JSON objects. Give one.")


def _is_only_mentioned(tag: re.Match[str]) -> bool:
    """Whether a reasoning tag is only quoted, or used as a word in a sentence."""
    before, after = tag.string[max(0, tag.start() - 2) : tag.start()], tag.string[tag.end() : tag.end() + 2]
    if before.endswith(("`", '"', "'")) and after.startswith((before[-1], '\\"')) and before != "``":
        return True
    return bool(re.fullmatch(r"\S ", before) and re.match(r" [a-z]|[.,;:)]", after))


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Reject a key with two different values: the second would silently replace what may be a whole finding."""
    merged = dict(pairs)
    if any(value is not merged[name] and value != merged[name] for name, value in pairs):
        raise ValueError("an object has the same key twice")
    return merged
