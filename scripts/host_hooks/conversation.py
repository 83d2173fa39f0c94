"""Where `typed_text` keeps a conversation: in the user's cache, which an agent in a sandbox cannot write.

This is separate so that a hook can look for the file without importing `json`.
"""

import os

from bootstrap import cache_folder


def conversation_file(conversation: str) -> str:
    return os.path.join(cache_folder(), "typed", "".join(filter(str.isalnum, conversation))[:100] + ".json")
