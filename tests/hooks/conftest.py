from hook_calls import hook_cache, set_up  # noqa: F401
