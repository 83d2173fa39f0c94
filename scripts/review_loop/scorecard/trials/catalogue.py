"""The trials that the scenarios define, under `trial` in their expected.yml."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.json_input import schema_errors
from review_loop.install.demo.scenarios import Scenario, all_scenarios, look_up
from review_loop.scorecard.trials.questions import QUESTIONS


class SkillTrial(NamedTuple):
    name: str
    scenario: Scenario
    skill: str
    request: str
    answers: dict[str, Any]

    @property
    def questions(self) -> list[str]:
        return [name for name, question in QUESTIONS.items() if question.answer_key in self.answers]


def find_trials(names: Sequence[str] = ()) -> dict[str, SkillTrial]:
    known = {trial.name: trial for scenario in all_scenarios() for trial in trials_of(scenario)}
    return {name: look_up(name, known, "trial", "trials list") for name in names or known}


def trials_of(scenario: Scenario) -> list[SkillTrial]:
    entries = scenario.expected().get("trial", [])
    if errors := schema_errors(entries, "trials-answers", "trial"):
        raise Failure(f"{scenario.folder / 'expected.yml'}: {errors[0]}.", "see `trial` in test-repos/README.md")
    return [
        SkillTrial(scenario.name + each.get("suffix", ""), scenario, each["skill"], each["request"], each["answers"])
        for each in entries
    ]
