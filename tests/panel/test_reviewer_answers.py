"""Only a model's final answer counts. One that could be read in two ways is asked for again."""

import json
import random

import pytest

from panel.scripts import INJECTION, NOTHING, answer, finding, level, outcome, panel, review, shop, steps
from panel.wires import Use
from review_loop.core.models.answers import MalformedAnswer
from review_loop.core.models.backends.codex_cli import last_events
from review_loop.panel.answers import read_findings, read_order, read_outcome

ALONE = level("high", "panel: {high: [security]}")
REASONINGS = [
    "Let me see.\nDRAFT\nNo, that is wrong.\n</think>\nFINAL",
    "DRAFT\nSo no.</think>FINAL",
    "DRAFT</think>\n\n```json\nFINAL\n```",
    '{"findings": [ hmm, "order", "outcome"\nDRAFT\n</think>\nFINAL',
    "<think>The code strips `</think>` and the </think> tag.\nDRAFT\n</think>Here it is: FINAL",
    "Sure.\n<THINKING>\nDRAFT\n</THINKING>\n<answer>FINAL</answer>",
    "<think>a</think>\n<think>\nDRAFT\n</think>\nFINAL",
    "FINAL\n<reflection>\nDRAFT\n</reflection>",
    "<seed:think>\nDRAFT\n</seed:think>FINAL",
    "[THINK]\nDRAFT\n[/THINK]FINAL",
    "◁think▷\nDRAFT\n◁/think▷FINAL",
    "<|channel>thought\nDRAFT\n<channel|>FINAL",
    "<|channel|>analysis<|message|>\nDRAFT\n<|end|><|start|>assistant<|channel|>final<|message|>FINAL<|return|>",
    "analysisWe need to look.\nDRAFT\nassistantfinalFINAL",
    "FINAL\nIt is about the `</think>` tag, and how </think> is stripped.",
]


def reply(form, draft, final):
    return form.replace("DRAFT", draft).replace("FINAL", final)


@pytest.mark.parametrize("form", REASONINGS)
def test_a_draft_in_the_reasoning_counts_for_nothing(form):
    assert read_findings(reply(form, answer(INJECTION), NOTHING)) == ([], "", [], [])
    real = read_findings(reply(form, NOTHING, answer(INJECTION)))
    assert ([each.title for each in real.findings], real.problem) == ([INJECTION["title"]], "")
    assert read_outcome(reply(form, outcome("rejected"), outcome()))[0] == "confirmed"
    assert read_order(reply(form, '{"order": [1, 2]}', '{"order": [2, 1]}'), 2) == [1, 0]


@pytest.mark.parametrize(
    "form", ["<think>\nDRAFT", "Hm.\n<reasoning>\nDRAFT\n", "DRAFT\n</think>\nAll fine.", "<|channel|>analysis\nDRAFT"]
)
def test_reasoning_with_no_answer_after_it_is_no_answer(form):
    for draft in (NOTHING, answer(INJECTION)):
        read = read_findings(reply(form, draft, ""))
        assert (read.findings, read.damaged, bool(read.problem)) == ([], [], True)
    with pytest.raises(MalformedAnswer):
        read_outcome(reply(form, outcome("rejected"), ""))


def test_a_finding_may_quote_any_tag_under_any_reasoning():
    chance = random.Random(4)
    parts = ["</think>", "<think>", "\n", "[/THINK]", "<|channel|>final<|message|>", NOTHING, '"', "`", " x "]
    for _ in range(300):
        quote = "q" + "".join(chance.choices(parts, k=4))
        read = read_findings(reply(chance.choice(["FINAL", *REASONINGS]), NOTHING, answer(finding(quote=quote))))
        assert ([each.quote for each in read.findings], read.problem) == ([quote], "")


def test_a_withdrawn_draft_does_not_become_a_finding(repo, model):
    shop(repo, ALONE)
    model.brain = panel(security=reply(REASONINGS[0], answer(INJECTION), NOTHING))
    done = review(repo)
    assert (done["verdict"], done["raw"], len(model.seen)) == ("clean", [], 1)


@pytest.mark.parametrize(
    ("then", "verdict"), [(NOTHING, "clean"), (answer(INJECTION), "changes_needed"), (None, "incomplete")]
)
def test_of_two_answers_that_differ_the_model_is_asked_which_stands(repo, model, then, verdict):
    shop(repo, ALONE)
    both = f"{answer(INJECTION)}\nAnd then:\n{NOTHING}"
    model.brain = panel(security=steps(both, then or both))
    assert review(repo)["verdict"] == verdict


def test_quoted_code_is_not_taken_for_a_finding():
    assert read_findings(f'It posts {{"title": "Hi", "body": "There"}}, which is fine.\n{NOTHING}').problem == ""


def test_an_empty_draft_does_not_hide_the_answer():
    read = read_findings(f"{NOTHING}\nWait, there is one.\n{answer(INJECTION)}")
    assert (len(read.findings), read.problem) == (1, "")


@pytest.mark.parametrize(("then", "verdict"), [(NOTHING, "clean"), (answer(INJECTION), "changes_needed")])
def test_what_is_said_beside_a_look_up_is_a_draft_and_is_asked_about(repo, model, then, verdict):
    model.use("openai")
    shop(repo, ALONE)
    model.brain = panel(security=steps(Use("search", {"text": "find("}, saying=answer(INJECTION)), NOTHING, then))
    assert review(repo)["verdict"] == verdict
    assert f"these drafts are not recorded: {INJECTION['title']}" in model.of("security")[2].text


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ({"content": NOTHING, "reasoning_content": answer(INJECTION)}, "clean"),
        ({"content": None, "reasoning_content": NOTHING}, "incomplete"),
        ({"content": [{"type": "reasoning", "text": answer(INJECTION)}, {"type": "text", "text": NOTHING}]}, "clean"),
    ],
)
def test_reasoning_that_a_server_sets_apart_is_not_read(repo, model, message, verdict):
    model.use("openai")
    shop(repo, ALONE)
    completion = {"choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}]}
    model.answer = lambda *_: (200, "application/json", json.dumps(completion))
    done = review(repo)
    assert (done["verdict"], done["raw"]) == (verdict, [])


def test_what_codex_says_before_a_tool_call_is_not_its_answer():
    items = [{"type": "agent_message", "text": NOTHING}, {"type": "mcp_tool_call"}]
    events = [*({"type": "item.completed", "item": item} for item in items), {"type": "turn.completed"}]
    assert "agent_message" not in last_events("\n".join(map(json.dumps, events)), "")


REJECTED, CONFIRMED = outcome("rejected"), outcome()


@pytest.mark.parametrize(
    "reply",
    [
        f"First guess:\n{REJECTED}\nBut it is real. Final answer: {CONFIRMED}.",
        f"{REJECTED}\n**Final:** `{CONFIRMED}` Hope that helps.",
        f"{CONFIRMED}\nHad it been escaped, I would have said:\n{REJECTED}",
    ],
)
def test_a_validator_that_gives_two_outcomes_is_asked_which_stands(repo, model, reply):
    model.brain = panel(general=[INJECTION], validator=steps(reply, CONFIRMED))
    assert review(shop(repo))["verdict"] == "changes_needed"
    assert "two outcomes" in model.of("validator")[-1].text


def test_a_blocker_under_another_key_is_asked_about(repo, model):
    model.brain = panel(general=steps(json.dumps({"findings": [], "blockers": [INJECTION]}), answer(INJECTION)))
    assert review(shop(repo))["verdict"] == "changes_needed"


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "Here it is:\n```json\n{}\n```\nThat is all.",
        "My answer: {}",
        f'<think>\n{NOTHING}\n{{"findings": [ hmm\n</think>\n{{}}',
        f"{{}}\n{NOTHING}",
        'The code has {"a": 1} and {"b" in it.\r\n{}\r\n',
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_an_answer_is_found_however_it_is_wrapped(form, indent):
    loose = INJECTION | {"severity": "Blocker", "end": None, "lessons": None, "extra": 1}
    found = read_findings(form.replace("{}", json.dumps({"findings": [loose]}, indent=indent)))
    assert ([(each.title, each.end, each.severity) for each in found.findings], found.problem) == (
        [(INJECTION["title"], 2, "blocker")],
        "",
    )


def test_a_damaged_answer_never_passes_for_an_empty_one():
    chance, whole = random.Random(1), answer(INJECTION)
    for _ in range(300):
        at = chance.randrange(len(whole))
        damaged = (
            whole[:at]
            + chance.choice(["", '"', "}", "\n", "[", "\\", "NaN"])
            + whole[at + chance.choice([1, 5, 999]) :]
        )
        found = read_findings(damaged)
        assert found.findings or found.problem
        with pytest.raises(MalformedAnswer):
            read_outcome(damaged)
    assert read_findings(f"{NOTHING}\n{whole[:-1]}").problem
    assert read_findings('{"a":' * 100_000).problem
