"""SQL that takes away a rule which the database enforced."""

from collections.abc import Iterator

from review_loop.levels import Level
from review_loop.routing.signals.destructive_sql import name_at, upward_statements
from review_loop.routing.signals.novelty import Sighting
from review_loop.routing.signals.phrases import code
from review_loop.syntax.sql import Script

_RULES = {
    "CONSTRAINT": ("removed-guard", Level.MEDIUM, "Drops the constraint"),
    "POLICY": ("removed-access-check", Level.HIGH, "Drops the row-level policy"),
}


def lost_protections(script: Script) -> Iterator[Sighting]:
    """A rule that the script makes again under the same name is not lost."""
    dropped: dict[tuple[str, str], Sighting] = {}
    for tokens in upward_statements(script):
        words = [token.word for token in tokens]
        for index, token in enumerate(tokens[:-1]):
            verb, kind = words[index : index + 2]
            if words[index : index + 4] == ["DISABLE", "ROW", "LEVEL", "SECURITY"]:
                text = "Turns off row-level security."
                yield Sighting("protection-off", Level.HIGH, text, token.line, token.line, None)
            elif kind in _RULES and verb in ("DROP", "ADD", "CREATE"):
                name = name_at(tokens, index + 2)[0]
                dropped.pop((kind, name.lower()), None)
                if verb == "DROP":
                    signal, level, what = _RULES[kind]
                    text = f"{what} {code(name)}."
                    dropped[kind, name.lower()] = Sighting(signal, level, text, token.line, token.line, None)
    yield from dropped.values()
