"""Which way the SDKs' requests travel."""

# A proxy from the environment would otherwise get the key and the code that are meant for a server on this machine.
WITHOUT_PROXY: dict[str, None] = dict.fromkeys(f"all://{x}" for x in ("localhost", "127.0.0.1", "0.0.0.0", "[::1]"))
