"""Importing Greptile's rules, from `greptile.json` or the JSON files of a `.greptile` folder."""

import json
from collections.abc import Iterator, Sequence

from review_loop.core.json_input import read_json
from review_loop.core.text import shorten
from review_loop.lessons.importing.formats import ImportedFile, ImportItem, NotImported
from review_loop.lessons.importing.rule_files import import_rule, read_globs, rule_scope
from review_loop.lessons.importing.split_rules import MarkdownRule, split_rules

_ONE_RULE = ("rule", "rules", "customRules", "other", "content", "context", "customContext")
_MARKDOWN = ("instructions", "customInstructions")


def read_greptile(file: ImportedFile) -> Iterator[ImportItem]:
    config = read_json(file.text.encode(), file.name, "correct it: Greptile cannot read it either")
    return _rules_in(file, "", config, globs=[], is_enabled=True)


def _rules_in(
    file: ImportedFile, key: str, value: object, globs: Sequence[str], is_enabled: bool
) -> Iterator[ImportItem]:
    """Walk the whole config, since the same few keys hold rules at several depths, each with its object's `scope`."""
    if isinstance(value, list):
        for each in value:
            yield from _rules_in(file, key, each, globs, is_enabled)
    elif isinstance(value, dict):
        scope = value.get("scope") or []
        own = [glob for each in (scope if isinstance(scope, list) else [scope]) for glob in read_globs(str(each))]
        for name, each in value.items():
            below = [name] if key == "directoryRules" else own or globs
            yield from _rules_in(file, name, each, below, is_enabled and value.get("enabled") is not False)
    elif isinstance(value, str) and value.strip() and key in ("path", *_ONE_RULE, *_MARKDOWN):
        line = _line_of(value, file.text)
        if key == "path":
            yield NotImported(f"{file.name}:{line}", f"it points to {shorten(value, 200)}: import that, `--as rules`")
        elif not is_enabled:
            yield NotImported(f"{file.name}:{line}", "it is turned off")
        else:
            rules = split_rules(value) if key in _MARKDOWN else [MarkdownRule(line, value.strip())]
            yield from (import_rule(file, rule._replace(line=line), rule_scope(file, globs)) for rule in rules)


def _line_of(value: str, text: str) -> int:
    at = max(text.find(json.dumps(value, ensure_ascii=is_escaped)) for is_escaped in (False, True))
    return text.count("\n", 0, max(at, 0)) + 1
