"""Whether calls written for one signature still work with another."""

from review_loop.routing.signals.phrases import code
from review_loop.syntax.languages import Language
from review_loop.syntax.signatures import Parameter, Passing, Signature

_POSITIONAL = (Passing.POSITION, Passing.EITHER)


def breakage(old: Signature, new: Signature, language: Language) -> str:
    """What callers will trip on, completing "the signature ...". Empty if nothing."""
    if reason := _parameters(old.parameters, new.parameters):
        return reason
    if old.is_async != new.is_async and not (old.returns and old.returns == new.returns and language != Language.RUST):
        return "becomes async" if new.is_async else "is no longer async"
    is_inferred = language in (Language.TYPESCRIPT, Language.TSX) and not (old.returns and new.returns)
    return "" if is_inferred or _accepts(old.returns, new.returns) else "returns another type"


def _parameters(old: tuple[Parameter, ...], new: tuple[Parameter, ...]) -> str:
    by_name = {parameter.name: parameter for parameter in new}
    old_names = {parameter.name for parameter in old}
    passings = {parameter.passing for parameter in new}
    positional = [parameter for parameter in new if parameter.passing in _POSITIONAL]
    matched = set()
    for index, parameter in enumerate(old):
        name = code(parameter.name, 20)
        if parameter.passing in _POSITIONAL:
            heir = positional[index] if index < len(positional) else None
            if heir is None and Passing.REST in passings:
                continue
            if heir is None:
                return f"takes {name} only by keyword" if parameter.name in by_name else f"loses {name}"
            if heir.name != parameter.name and parameter.name in by_name:
                return f"moves {name}" if heir.name in old_names else f"gains {code(heir.name, 20)}"
            if heir.name != parameter.name and heir.name in old_names:
                return f"loses {name}"
            if heir.name != parameter.name and parameter.passing is Passing.EITHER and parameter.name[:1] != "_":
                return f"renames {name}"
        elif parameter.passing is Passing.KEYWORD:
            heir = by_name.get(parameter.name)
            if heir is None and Passing.REST_KEYWORDS in passings:
                continue
        else:
            heir = next((other for other in new if other.passing is parameter.passing), None)
        if heir is None:
            return f"loses {name}"
        matched.add(heir.name)
        if reason := _one_parameter(parameter, heir):
            return f"{reason} {name}"
    needed = [parameter for parameter in new if not parameter.optional and parameter.name not in matched]
    return f"gains {code(needed[0].name, 20)}" if needed else ""


def _one_parameter(old: Parameter, new: Parameter) -> str:
    if old.optional and not new.optional:
        return "now requires"
    if old.type and new.type and not _accepts(new.type, old.type):
        return "changes the type of"
    if old.default and new.default and old.default != new.default and _is_literal(old) and _is_literal(new):
        return "changes the default of"
    return ""


def _accepts(wide: str, narrow: str) -> bool:
    return wide in ("any", "unknown") or set(narrow.split("|")) <= set(wide.split("|"))


def _is_literal(parameter: Parameter) -> bool:
    return parameter.default.lower() in ("true", "false") or parameter.default[0] in '"0123456789-'
