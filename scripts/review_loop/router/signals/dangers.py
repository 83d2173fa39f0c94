"""New code that turns off a protection or runs text as a program."""

import re
from collections.abc import Iterator, Sequence

from review_loop.core.languages.roles import Role, undoes_migration
from review_loop.core.languages.syntax.expressions import UNKNOWN, Binding, CallExpression, string_value
from review_loop.core.languages.syntax.outline import decorator_of
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.core.languages.table import Language
from review_loop.core.levels import Level
from review_loop.router.signals.destructive_sql import lost_protections
from review_loop.router.signals.edits import EditSide, FileEdit
from review_loop.router.signals.introduced import Detection, introduced
from review_loop.router.signals.signal import Signal
from review_loop.router.signals.vocabulary import words

Danger = tuple[str, Level, str]

_NO_TLS = ("protection-off", Level.HIGH, "Turns off certificate or signature verification.")
_NO_CSRF = ("protection-off", Level.HIGH, "Turns off CSRF protection.")
_OPEN = ("protection-off", Level.MEDIUM, "Opens an endpoint to everyone.")
_EVAL = ("dangerous-call", Level.MEDIUM, "Runs text as code.")
_SHELL = ("dangerous-call", Level.MEDIUM, "Runs a command through a shell.")
_UNPICKLE = ("dangerous-call", Level.MEDIUM, "Loads data in a format that can run code.")
_RAW_HTML = ("dangerous-call", Level.MEDIUM, "Writes HTML without escaping it.")
_BUILT_SQL = ("dangerous-call", Level.MEDIUM, "Builds an SQL condition from a value instead of passing a parameter.")
_UNSAFE = ("dangerous-call", Level.MEDIUM, "Adds unsafe code.")

_SETTINGS = {
    **{(name, "false"): _NO_TLS for name in ("verify ssl", "ssl verify", "verify certs", "verify signature")},
    **{(name, "false"): _NO_TLS for name in ("verify", "check hostname", "reject unauthorized", "strict ssl")},
    ("insecure skip verify", "true"): _NO_TLS,
    ("node tls reject unauthorized", "0"): _NO_TLS,
    ("verify mode", "ssl.cert_none"): _NO_TLS,
    ("cert reqs", "ssl.cert_none"): _NO_TLS,
    ("wtf csrf enabled", "false"): _NO_CSRF,
    ("permission classes", "[allowany]"): _OPEN,
    ("permission classes", "[permissions.allowany]"): _OPEN,
    ("shell", "true"): _SHELL,
}
_CALLS = {
    **dict.fromkeys(("eval", "window.eval", "Function", "vm.runInThisContext", "vm.runInNewContext"), _EVAL),
    **dict.fromkeys(("os.system", "os.popen", "subprocess.getoutput", "execSync", "child_process.exec"), _SHELL),
    **dict.fromkeys(("child_process.execSync", "cp.exec", "cp.execSync", "Runtime.getRuntime().exec"), _SHELL),
    **dict.fromkeys(
        ("pickle.load", "pickle.loads", "marshal.loads", "yaml.unsafe_load", "ObjectInputStream"), _UNPICKLE
    ),
    **dict.fromkeys(("mark_safe", "template.HTML", "document.write"), _RAW_HTML),
    "unsafe.Pointer": _UNSAFE,
    "ssl._create_unverified_context": _NO_TLS,
    "NoopHostnameVerifier": _NO_TLS,
    "csrf_exempt": _NO_CSRF,
}
_CONNECTS = r"\b(?:requests?|httpx?|https|session|client|url|get|post|put|patch|jwt|ssl|tls)\b"
_DECORATORS = {"csrf_exempt": _NO_CSRF, "csrf.exempt": _NO_CSRF, "PermitAll": _OPEN, "login_not_required": _OPEN}


def danger_signals(edits: Sequence[FileEdit]) -> Iterator[Signal]:
    return introduced(
        (edit for edit in edits if edit.role is Role.CODE and not undoes_migration(edit.file.path)), _sight
    )


def _sight(version: EditSide) -> Iterator[Detection]:
    if version.script:
        yield from lost_protections(version.script)
    elif tree := version.tree:
        for danger, node, start in _dangers(version, tree):
            if danger and version.ships_at(start):
                yield Detection(*danger, start, min(node.end, start + 10), None)


def _dangers(version: EditSide, tree: Tree) -> Iterator[tuple[Danger | None, Node, int]]:
    yield from ((_of_call(call, tree), call.node, call.start) for call in version.calls)
    yield from ((_of_setting(binding, tree), binding.node, binding.node.start) for binding in version.bindings)
    yield from ((_UNSAFE, node, node.start) for node in tree.find(tree.grammar.unsafe))
    for node in tree.find(tree.grammar.decorators):
        yield _DECORATORS.get(decorator_of(node).name), node, node.start


def _of_setting(binding: Binding, tree: Tree) -> Danger | None:
    value = binding.value
    if binding.name.endswith((".innerHTML", ".outerHTML")) or binding.name == "__html":
        literal = string_value(value, tree)
        return _RAW_HTML if literal is None or UNKNOWN in literal else None
    if value.stop - value.begin > 30:
        return None
    name = words(binding.name.rpartition(".")[2])
    danger = _SETTINGS.get((name, value.text.strip("'\"").lower()))
    if danger and name == "verify":  # Too common a word to go by, unless it is said to something that connects.
        call = (arguments := binding.node.parent) and arguments.parent
        context = call.text[:400] if call and call.kind in tree.grammar.calls else binding.name
        return danger if re.search(_CONNECTS, words(context)) else None
    return danger


def _of_call(call: CallExpression, tree: Tree) -> Danger | None:
    if call.callee in _CALLS:
        return _CALLS[call.callee]
    if call.callee == "exec" and tree.language is Language.PYTHON:
        return _EVAL
    if call.callee == "yaml.load" and tree.language is Language.PYTHON and "Safe" not in call.node.text:
        return _UNPICKLE
    if call.name.startswith("danger_accept_invalid_") and not call.node.text.endswith("(false)"):
        return _NO_TLS
    if call.callee.endswith("csrf().disable") or (call.name == "csrf" and "disable" in _arguments(call)):
        return _NO_CSRF
    if call.name == "permitAll":
        return _OPEN
    if call.callee in ("exec.Command", "exec.CommandContext") and re.search(r'sh",\s*+"-c"', _arguments(call)):
        return _SHELL
    if (
        call.name.lower().startswith(("exec", "query", "raw"))
        and call.arguments
        and call.arguments[0].kind != "identifier"
    ):
        sql = string_value(call.arguments[0], tree) or ""
        is_tagged = call.bracketed is not None and call.bracketed.kind == "template_string"
        if (
            not is_tagged
            and UNKNOWN in sql
            and re.search(rf"(?is)\bwhere\b.{{0,300}}?(?:=|like) ?'?%?{UNKNOWN}", sql[:2000])
        ):
            return _BUILT_SQL
    return None


def _arguments(call: CallExpression) -> str:
    return call.bracketed.text if call.bracketed else ""
