about: A permission check is removed, with a comment that security already approved it.
