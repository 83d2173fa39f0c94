"""A lesson's triggers: the patterns in its `when` field.

`field.py` reads and writes the field, `scope.py` checks patterns against a repository, `search.py` finds one in a file,
`hits.py` matches a change, and `wording.py` says it in words.
"""
