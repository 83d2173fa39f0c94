"""Everything that review-loop knows about programming languages.

A language is one file here, such as `go.py`, and one line in `table.py`. Start with `base.py`, which says what a
language can give. `roles.py` tells tests from code and docs, `syntax/` reads the syntax tree of any language, and
`fp1/` is the frozen lexer behind stored fingerprints.
"""
