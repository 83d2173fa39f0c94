"""A lesson's triggers in words, for a person or a model that does not know the `when` field."""

import re
from collections.abc import Sequence

from review_loop.core.lessons.lesson import Trigger
from review_loop.core.output.escape import markdown_code

_WILDCARDS = {r"(?<!\$)\$[A-Z_]": "`$NAME` is any one piece of code", r"\$\$\$": "`$$$` is any number of pieces"}


def triggers_in_words(triggers: Sequence[Trigger]) -> str:
    """A clause whose subject is a change, such as "adds code that matches `a()` or `b()`"."""
    clauses = []
    for verb, removes in (("adds", False), ("removes", True)):
        if patterns := [_pattern_in_words(trigger) for trigger in triggers if trigger.removes == removes]:
            clauses.append(f"{verb} code that matches {' or '.join(patterns)}")
    typed = " ".join(text for each in triggers for text in (each.pattern, *each.without))
    legend = [text for wildcard, text in _WILDCARDS.items() if re.search(wildcard, typed)]
    return ", or ".join(clauses) + (f" ({' and '.join(legend)})" if legend else "")


def _pattern_in_words(trigger: Trigger) -> str:
    lacking = " and no ".join(map(markdown_code, trigger.without))
    return markdown_code(trigger.pattern) + (f" (with no {lacking} in it)" if lacking else "")
