from toolchains import bare_python, go, node  # noqa: F401
