"""One file for each language whose tests can be found and run with no config. `base.Toolchain` says what it holds."""

from review_loop.core.languages.table import language_of
from review_loop.spec.runners.base import Toolchain
from review_loop.spec.runners.languages import go, java, javascript, python, rust

# Where several apply to a file or a command, the earlier one wins.
TOOLCHAINS = (python.TOOLCHAIN, javascript.TOOLCHAIN, go.TOOLCHAIN, rust.TOOLCHAIN, java.TOOLCHAIN)


def toolchain_of(path: str) -> Toolchain | None:
    language = language_of(path)
    return next((toolchain for toolchain in TOOLCHAINS if language and toolchain.family == language.family), None)
