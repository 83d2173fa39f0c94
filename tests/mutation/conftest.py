from toolchains import go, node  # noqa: F401
