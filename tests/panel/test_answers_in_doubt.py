"""An answer that could be read in two ways is asked for again, and never read as the one that loses a blocker."""

import json

import pytest

from panel.scripts import INJECTION, answer, outcome, panel, review, shop, steps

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
