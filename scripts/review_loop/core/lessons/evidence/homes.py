"""Where evidence may move. A copy in a test, the docs or a backup does not keep a lesson about live code active."""

from enum import Enum, auto
from posixpath import splitext

from review_loop.core.languages.roles import Role, is_source, role_of_path
from review_loop.core.regexes import lazy_regex

_TEST_SUPPORT = lazy_regex(
    r"(?i)(?:^|/)(?:(?:test_?|__)?fixtures(?:__)?|testing|test[-_]?(?:utils?|support|helpers?)|[\w.-]+[-_.]tests?)/"
)
_DOCS_FOLDER = lazy_regex(r"(?i)(?:^|/)(?:docs?|documentation|(?<!com/)(?<!org/)(?:examples?|samples))/")
# Deeper down, `archive/` and `backup/` are as likely to be features.
_RETIRED = lazy_regex(
    r"(?i)(?:^|/[._]+)[._]*(?:archived?|archives|backups?|old|trash)/|(?:^|/)(?:attic|graveyard|unused)/"
    r"|(?:~|\.(?:bak|bk|backup|old|orig|save|disabled|off|unused|removed|tmp)\d*(?:[-.]\w+)?|_bak\.\w+)$"
)


class _Home(Enum):
    SOURCE = auto()
    SETTINGS = auto()  # Also data, templates, and scripts with no suffix.
    TEST = auto()
    DOCS = auto()
    RETIRED = auto()


def may_move(pinned_path: str, path: str) -> bool:
    """Whether lines that were pinned in one file are still the lesson's evidence if they are only in the other."""
    old, new = _home_of(pinned_path), _home_of(path)
    if new is _Home.SETTINGS and old is _Home.SOURCE:
        return not splitext(path)[1]  # A script may drop its suffix.
    return new in (old, _Home.SOURCE, _Home.SETTINGS)


def _home_of(path: str) -> _Home:
    role = role_of_path(path)
    if _RETIRED.search(path):
        return _Home.RETIRED
    if role is Role.TEST or _TEST_SUPPORT.search(path):
        return _Home.TEST
    if role is Role.DOCS or _DOCS_FOLDER.search(path):
        return _Home.DOCS
    return _Home.SOURCE if is_source(path) else _Home.SETTINGS


def is_in_production(path: str) -> bool:
    return _home_of(path) in (_Home.SOURCE, _Home.SETTINGS)
