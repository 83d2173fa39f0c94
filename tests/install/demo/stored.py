"""The stored scenarios, by what they try."""

from review_loop.install.demo.scenarios import all_scenarios

FOR_SPEC_REVIEW = [each for each in all_scenarios() if "spec" in each.expected()]
FOR_THE_ROUTER = [each for each in all_scenarios() if each not in FOR_SPEC_REVIEW]


def name_of(scenario):
    return scenario.name
