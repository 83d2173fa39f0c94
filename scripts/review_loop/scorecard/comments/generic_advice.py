"""Advice that would fit any change."""

import re
from collections.abc import Sequence

_MORE = r"(?:(?:some|more|a|an|the|proper|better|additional|appropriate|unit|comprehensive|robust)\ )*"
_THINGS = r"(?:test\ coverage|tests?|comments?|documentation|docs|docstrings?|logging|error\ handling|type\ hints)"
_PHRASES = re.compile(
    rf"""\b(?:
      (?:add|adding|include|including|write|writing|improve|improving|needs?|ensure|use)\ {_MORE}{_THINGS}
        (?!\ (?:for|that|which|of|where|when|with|to|around|on|in)\b(?!\ (?:this|these|it|the\ code|edge)\b))
    | best\ practices? | coding\ (?:standards|conventions) | clean\ code | separation\ of\ concerns | code\ smells?
    | (?:improve|improving|enhance|better|for)\ (?:the\ |code\ )*(?:readability|maintainability|clarity|quality)
    | more\ (?:readable|maintainable|robust|modular) | (?:more\ )?(?:descriptive|meaningful)\ (?:\w+\ )?names
    | consider\ refactoring | could\ be\ (?:improved|refactored|optimi[sz]ed|cleaner|better)(?!\ (?:by|to|with)\b)
    | (?:handle|handling|consider|cover|test|check|about|for)\ (?:all\ |the\ |any\ )?edge\ cases
    | (?:test|tested)\ (?:this\ |it\ )?thoroughly | thoroughly\ tested | (?:make\ sure|be\ sure|remember)\ to\ test
    | (?:performance|security)\ (?:implications|considerations) | double\ check\ (?:this|everything|the\ logic)
    )\b""",
    re.VERBOSE,
)


def generic_phrases(text: str, own: Sequence[str] = ()) -> list[str]:
    words = _spaced(text)
    rest, phrases = _PHRASES.sub("", words), filter(None, dict.fromkeys(map(_spaced, own)))
    return _PHRASES.findall(words) + [x for each in phrases for x in re.findall(rf"\b{re.escape(each)}\b", rest)]


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"\w+|[.;!?]", text.casefold().replace("\n", " . "))).strip(" .")
