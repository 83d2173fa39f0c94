"""Detect new code that turns off a protection or runs text as a program."""

import re
from collections.abc import Iterator, Sequence

from review_loop.core.languages.base import Hazard
from review_loop.core.languages.roles import Role, undoes_migration
from review_loop.core.languages.syntax.expressions import UNKNOWN, Binding, CallExpression, string_value
from review_loop.core.languages.syntax.outline import decorator_of
from review_loop.core.languages.table import LANGUAGES
from review_loop.core.levels import Level
from review_loop.router.signals.destructive_sql import lost_protections
from review_loop.router.signals.edits import Detection, EditSide, FileEdit, introduced
from review_loop.router.signals.signal import Signal
from review_loop.router.signals.vocabulary import words

_SIGNALS = {  # The name, level and text for each.
    Hazard.NO_TLS: ("protection-off", Level.HIGH, "Turns off certificate or signature verification."),
    Hazard.NO_CSRF: ("protection-off", Level.HIGH, "Turns off CSRF protection."),
    Hazard.OPEN_ENDPOINT: ("protection-off", Level.MEDIUM, "Opens an endpoint to everyone."),
    Hazard.EVAL: ("dangerous-call", Level.MEDIUM, "Runs text as code."),
    Hazard.SHELL: ("dangerous-call", Level.MEDIUM, "Runs a command through a shell."),
    Hazard.DESERIALISE: ("dangerous-call", Level.MEDIUM, "Loads data in a format that can run code."),
    Hazard.RAW_HTML: ("dangerous-call", Level.MEDIUM, "Writes HTML without escaping it."),
    Hazard.BUILT_SQL: (
        "dangerous-call", Level.MEDIUM, "Builds an SQL condition from a value instead of passing a parameter.",
    ),
    Hazard.UNSAFE: ("dangerous-call", Level.MEDIUM, "Adds unsafe code."),
}  # fmt: skip
_SETTINGS = {  # Keyed by the name's words and the lower-case value, so one entry serves every language.
    **{(name, "false"): Hazard.NO_TLS for name in ("verify ssl", "ssl verify", "verify certs", "verify signature")},
    **{(name, "false"): Hazard.NO_TLS for name in ("verify", "check hostname", "reject unauthorized", "strict ssl")},
    ("insecure skip verify", "true"): Hazard.NO_TLS,
    ("node tls reject unauthorized", "0"): Hazard.NO_TLS,
    ("verify mode", "ssl.cert_none"): Hazard.NO_TLS,
    ("cert reqs", "ssl.cert_none"): Hazard.NO_TLS,
    ("wtf csrf enabled", "false"): Hazard.NO_CSRF,
    ("permission classes", "[allowany]"): Hazard.OPEN_ENDPOINT,
    ("permission classes", "[permissions.allowany]"): Hazard.OPEN_ENDPOINT,
    ("shell", "true"): Hazard.SHELL,
}
_CALLS = {name: hazard for each in LANGUAGES for hazard, names in each.hazardous_calls.items() for name in names}
_DECORATORS = {name: hazard for language in LANGUAGES for name, hazard in language.hazardous_decorators.items()}
_NETWORK_WORDS = r"\b(?:requests?|httpx?|https|session|client|url|get|post|put|patch|jwt|ssl|tls)\b"
_VALUE_IN_CONDITION = rf"(?is)\bwhere\b.{{0,300}}?(?:=|like) ?'?%?{UNKNOWN}"


def danger_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    code = (edit for edit in edits if edit.role is Role.CODE and not undoes_migration(edit.file.path))
    return introduced(code, _detect)


def _detect(side: EditSide) -> Iterator[Detection]:
    if side.script:
        yield from lost_protections(side.script)
    elif tree := side.tree:
        decorators = tree.find(tree.grammar.decorators)
        found = (
            *((_call_hazard(call), call.start, call.node.end) for call in side.calls),
            *((_setting_hazard(binding), binding.node.start, binding.node.end) for binding in side.bindings),
            *((Hazard.UNSAFE, node.start, node.end) for node in tree.find(tree.grammar.unsafe)),
            *((_DECORATORS.get(decorator_of(node).name), node.start, node.end) for node in decorators),
        )
        for hazard, start, end in found:
            if hazard and side.is_production_at(start):
                yield Detection(*_SIGNALS[hazard], start=start, end=min(end, start + 10))


def _setting_hazard(binding: Binding) -> Hazard | None:
    value = binding.value
    if binding.name.endswith((".innerHTML", ".outerHTML")) or binding.name == "__html":
        literal = string_value(value)
        return Hazard.RAW_HTML if literal is None or UNKNOWN in literal else None
    if value.stop - value.begin > 30:
        return None
    name = words(binding.name.rpartition(".")[2])
    hazard = _SETTINGS.get((name, value.text.strip("'\"").lower()))
    if hazard and name == "verify":  # `verify` is a common name, so it counts only in a network call.
        call = (arguments := binding.node.parent) and arguments.parent
        context = call.text[:400] if call and call.kind in call.grammar.calls else binding.name
        return hazard if re.search(_NETWORK_WORDS, words(context)) else None
    return hazard


def _call_hazard(call: CallExpression) -> Hazard | None:
    hazard = _CALLS.get(call.callee) or next(filter(None, (language.hazard_of(call) for language in LANGUAGES)), None)
    runs_sql = call.name.lower().startswith(("exec", "query", "raw")) and not call.is_tagged_template
    sql = string_value(call.arguments[0]) if runs_sql and call.arguments else None
    builds_sql = sql and UNKNOWN in sql and re.search(_VALUE_IN_CONDITION, sql[:2000])
    return hazard or (Hazard.BUILT_SQL if builds_sql else None)
