"""A lesson's triggers: the patterns in its `when` field.

`field.py` reads and writes the field, `scope.py` checks patterns against a repository, and `hits.py` matches a change.
"""
