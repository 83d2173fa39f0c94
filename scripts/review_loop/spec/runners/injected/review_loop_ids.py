"""A pytest plugin that adds each test's id to the JUnit XML, where it cannot be rebuilt from the dotted class name."""

import os
from typing import Any


def pytest_itemcollected(item: Any) -> None:
    path = os.path.relpath(str(getattr(item, "path", None) or item.fspath), str(item.config.invocation_params.dir))
    item.user_properties.append(
        ("review_loop_id", "::".join([path.replace(os.sep, "/"), *item.nodeid.split("::", 1)[1:]]))
    )
