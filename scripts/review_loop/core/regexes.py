"""Regular expressions that are compiled on first use. Compiling all that a route imports would be a quarter of it."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self._source, self._flags), name))
        return found


def lazy_regex(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(source, flags))
