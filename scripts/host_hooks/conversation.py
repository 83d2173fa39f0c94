"""Where the digests of a conversation are kept: in the user's cache, which an agent in a sandbox cannot write."""

import os

from bootstrap import cache_folder


def file_of(conversation: str) -> str:
    return os.path.join(cache_folder(), "typed", "".join(filter(str.isalnum, conversation))[:100] + ".json")
