"""Finding the JSON that is a model's final answer."""

import json
import random

import pytest

from review_loop.core.models.answers import MalformedAnswer, answer_field, final_json

NOISE = [
    "Here is what I found.",
    'The code has {"answer": "quoted"} in it, and {"b" too.',
    '{"answer": "a draft"}\nOn second thoughts:',
    '<think>\n{"answer": "reasoning"}\n</think>',
    '{"other": 1}',
]
VALUES = [1, None, "</think>", '{"answer": 2}', [{"answer": 3}], "line\nbreak", "```"]


@pytest.mark.parametrize("seed", range(5))
def test_the_last_answer_is_found_after_any_noise(seed):
    chance = random.Random(seed)
    for _ in range(100):
        value = chance.choice(VALUES)
        answer = json.dumps({"answer": value}, indent=chance.choice([None, 2]))
        wrapped = chance.choice(["{}", "```json\n{}\n```", "<answer>{}</answer>", "{}\nThat is all."]).format(answer)
        reply = "\n".join([*chance.choices(NOISE, k=chance.randrange(4)), wrapped])
        assert answer_field(reply, "answer") == value, reply


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ('It says {"answer": 1} somewhere.', "no JSON object"),
        ('{"answer": 1}\n{"answer": [2', "not valid"),
        ('{"answer": 1, "answer": 2}', "same key twice"),
        ('<think>\n{"answer": 1}', "inside your reasoning"),
        ('{"a": 1}\n' * 500, "too many"),
    ],
)
def test_what_is_not_an_answer(reply, problem):
    with pytest.raises(MalformedAnswer, match=problem):
        answer_field(reply, "answer")


def test_a_list_counts_only_when_asked_for():
    text = 'Found these:\n[\n  {"path": "a.py"},\n  {"path": "b.py"}\n]\nThat is all.'
    (found,) = final_json(text, lambda value: isinstance(value, list), lists=True)
    assert found.value == json.loads(text[found.start : found.end]) == [{"path": "a.py"}, {"path": "b.py"}]
    assert final_json(text, lambda value: isinstance(value, list)) == []
