from pathlib import Path

import pytest

from review_loop.core.languages.patterns.grammars import grammar_of
from review_loop.core.languages.patterns.matching import ParsedCode
from review_loop.core.languages.patterns.pattern import parse_pattern


def read_cases():
    cases = []
    for line in Path(__file__).with_name("pattern_cases.txt").read_text().splitlines():
        if line.startswith("a."):
            cases.append((*line.split(" ", 1), []))
        elif line and not line.startswith("#"):
            cases[-1][2].append((line[0], line[2:].replace("\\n", "\n")))
    return [pytest.param(*case, id=f"{case[0]} {case[1]}") for case in cases]


def find(path, pattern, code):
    grammar = grammar_of(path)
    return list(ParsedCode(code, grammar).find(parse_pattern(pattern, grammar), lambda *_: True))


@pytest.mark.parametrize(("path", "pattern", "samples"), read_cases())
def test_a_pattern_matches_what_its_writer_means(path, pattern, samples):
    is_broken = samples == [("!", "")]
    assert (parse_pattern(pattern, grammar_of(path)) is None) == is_broken
    for sign, code in [] if is_broken else samples:
        assert not ParsedCode(code + "\n", grammar_of(path)).errors, code
        assert len(find(path, pattern, code + "\n")) == (sign == "+"), code
