"""The lexer behind `fp1` fingerprints. It is a stored format: a change to any token needs a new version beside it.

Fingerprints are stored for years, and grammars change between releases. So this is a lexer and not a syntax tree, and
it has its own table of file types: adding a language to `languages/table.py` never changes a fingerprint.
"""
