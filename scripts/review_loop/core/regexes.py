"""Regular expressions that compile on first use. Compiling them at import would take a quarter of `route`'s time."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, attribute := getattr(re.compile(self._source, self._flags), name))
        return attribute


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _LazyPattern(source, flags))
