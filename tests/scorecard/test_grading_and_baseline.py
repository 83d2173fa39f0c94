import random

from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.baseline import compare
from review_loop.scorecard.golden.cases import GoldenCase, Label
from review_loop.scorecard.grading import GradedReview, generic_phrases
from review_loop.scorecard.matching.matcher import Candidate, MatchMethod, Proximity


def test_advice_is_generic_unless_it_says_what():
    assert len(generic_phrases("Add more unit tests.\nConsider adding error handling; follow best-practices")) == 3
    assert generic_phrases("Add a test for a code that is not cached. Add error handling around fetch.") == []


def test_one_clean_case_in_one_run_is_no_collapse():
    def reviews(comments, runs):
        return [GradedReview(GoldenCase("a"), Attempt("a", "", run), comments=comments) for run in range(runs)]

    assert [compare(reviews([], runs), reviews(["One"], runs)).worse for runs in (1, 3)] == [False, True]


def test_the_same_reviewer_is_seldom_called_worse_and_a_worse_one_usually_is(monkeypatch):
    monkeypatch.setattr("review_loop.scorecard.baseline._PERMUTATIONS", 100)
    generator, cases = random.Random(1), [GoldenCase(str(n), labels=(Label("x", "bug"),)) for n in range(20)]

    def reviews(skill):
        found = [Candidate(0, 0, True, MatchMethod.SIMILARITY, 1, Proximity.UNKNOWN)]
        return [
            GradedReview(x, Attempt(x.id, "", run), matches=found * (generator.random() < skill))
            for x in cases
            for run in (1, 2, 3)
        ]

    assert sum(compare(reviews(0.7), reviews(0.7)).worse for _ in range(40)) <= 3
    assert sum(compare(reviews(0.7), reviews(0.35)).worse for _ in range(10)) >= 8
