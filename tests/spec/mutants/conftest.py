from toolchains import bare_python, bubblewrap, each_sandbox, go, landlock, node  # noqa: F401
