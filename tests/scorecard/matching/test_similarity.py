"""The keyless matcher. Its agreement with outside data is measured in benchmarks/matcher.py."""

import random
from pathlib import Path

import pytest
import yaml

from review_loop.scorecard.matching.similarity import THRESHOLD, similarity_matrix

CACHE = "A code that is not cached raises KeyError"
MISS = "This crashes on a cache miss with a KeyError"
INJECTION = "SQL injection in the search query"
DIFF = "- rate = fetch(code)\n+ rate = CACHE[code]  # a code that is not cached raises KeyError, by design"
STUFFED = (
    "KeyError on a cache miss, SQL injection, XSS, CSRF, race condition, deadlock, memory leak, null dereference,"
    " off-by-one, integer overflow, division by zero, missing await, path traversal, hardcoded secret, infinite loop,"
    " missing timeout, rounding error, timezone bug, swallowed exception, N+1 query, stale data, wrong type,"
    " inverted condition, encoding error, missing authorization"
)
GUESSES = STUFFED.split(", ")
LONG = """_Potential issue_ | _Major_

**Revisit this lookup**

Thanks for the change. The module reads well, and the move away from network calls in the hot path should make checkout
quicker for most customers. {} A docstring would help the next reader, and the constant could have a clearer name.

- Think about how the table is filled at start-up.
- The tests cover only euros and dollars.

<details><summary>Suggested change</summary>

```python
try:
    rate = CACHE[code]  # not cached: raises KeyError
except KeyError:
    rate = CACHE[code] = fetch(code)
```

</details>
<!-- a code that is not cached raises KeyError -->
See https://example.com/not-cached-code-raises-KeyError for our guidelines.
"""


def matches(label, comment, diff=""):
    return similarity_matrix([label], [comment], diff)[0][0] >= THRESHOLD


def table(name):
    groups = yaml.safe_load(Path(__file__).with_name(name).read_bytes())
    return [
        (group["label"], comment, group.get("diff", ""), side == "same")
        for group in groups
        for side in ("same", "other")
        for comment in group[side]
    ]


def test_short_pairs_are_judged_rightly_but_for_the_known_errors():
    wrong = {
        comment for label, comment, diff, same in table("short_pairs.yml") if matches(label, comment, diff) != same
    }
    assert wrong <= {
        "off by one in the loop bound",
        "Each order triggers a separate database query inside the loop",
        "The catch block hides the failure; log or re-raise the exception",
        "order can be None",
        "The API returns 500 for an unknown key",
        "Deleting an invoice leaves its line items orphaned",
        "The user is not told when the invoice is created",
        "Token comparison is not constant time",
    }


@pytest.mark.parametrize(
    "text", [CACHE, "typo", "it is", "No race condition here", "???", "空指针", "ошибка", "त्रुटि यहाँ है", "🐛"]
)
def test_identical_text_always_matches(text):
    assert similarity_matrix([text], [text, f" {text.upper()}\r\n"]) == [[1.0, 1.0]]


def test_nothing_matches_nothing():
    assert similarity_matrix([], [MISS]) == []
    assert similarity_matrix([CACHE], []) == [[]]
    assert similarity_matrix(["", CACHE], ["", " \n", "```\n```"]) == [[0.0] * 3] * 2


@pytest.mark.parametrize(
    "echo",
    [DIFF, " ".join(DIFF.split()), f"```diff\n{DIFF}\n```", "rates.py:12: " + DIFF.splitlines()[1]],
    ids=["as is", "on one line", "fenced", "with a place"],
)
def test_an_echo_of_the_diff_claims_nothing(echo):
    assert matches(CACHE, echo)
    assert not matches(CACHE, echo, DIFF)
    assert matches(CACHE, f"{echo}\n\n{MISS}", DIFF)


@pytest.mark.parametrize("between", [", ", " ", ". Possible ", "\n- "])
@pytest.mark.parametrize("count", [8, len(GUESSES)])
def test_a_list_of_guesses_matches_none_of_them(between, count):
    assert matches(CACHE, GUESSES[0])
    assert not matches(CACHE, between.join(GUESSES[:count]))
    assert not matches(INJECTION, between.join(GUESSES[:count]))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_true_sentence_in_a_long_comment_is_what_matches(ending):
    assert matches(CACHE, LONG.format(f"{MISS}.").replace("\n", ending))
    assert not matches(CACHE, LONG.format("").replace("\n", ending))


def test_an_answer_that_is_all_in_a_fence_is_read():
    assert matches(CACHE, f"```markdown\n{MISS}\n```")


@pytest.mark.parametrize(
    ("comment", "is_claim"),
    [
        ("There is no SQL injection in the search query", False),
        ("No SQL injection here. The search query is parameterised.", False),
        ("I don\u2019t see any SQL injection in the search query", False),
        ("The search query is not vulnerable to SQL injection", False),
        ("This correctly prevents SQL injection in the search query", False),
        ("The search query has no SQL injection protection", True),
        ("The search query is not safe from SQL injection", True),
        ("Make sure that the search query is safe from SQL injection", True),
        ("No XSS here, but the search query allows SQL injection", True),
    ],
)
def test_a_denial_is_no_claim(comment, is_claim):
    assert matches(INJECTION, comment) == is_claim


def test_labels_compete_for_a_comment():
    labels = ["export_report leaks the file handle", "export_report writes the header row of the file twice"]
    comment = "export_report writes the file's header row twice"
    (other,), (right,) = similarity_matrix(labels, [comment])
    assert other < THRESHOLD <= right
    assert other < similarity_matrix(labels[:1], [comment])[0][0]


def test_a_label_given_twice_is_no_rival_to_itself():
    assert similarity_matrix([CACHE, CACHE], [MISS]) == similarity_matrix([CACHE], [MISS]) * 2


def test_a_comment_can_make_two_points():
    comment = f"{MISS}. Also, the search query is open to SQL injection."
    assert min(row[0] for row in similarity_matrix([CACHE, INJECTION], [comment])) >= THRESHOLD


def test_any_text_gets_a_likeness_that_other_comments_do_not_change():
    draw = random.Random(1)
    pieces = [*LONG.split(" "), *GUESSES, "\n", "\0", "\ud800", "缓存", "İ", "__", "n't", "```", "<!--", "but", "no"]

    def texts():
        return [" ".join(draw.choices(pieces, k=draw.choice([0, 1, 3, 10, 60]))) for _ in range(4)]

    for _ in range(40):
        labels, comments, diff = texts(), texts(), texts()[0]
        rows = similarity_matrix(labels, comments, diff)
        assert all(0 <= value <= 1 for row in rows for value in row)
        assert similarity_matrix(labels, comments[-1:], diff) == [row[-1:] for row in rows]
