"""The mutation operators, which find small edits that make bugs, and the probes that show whether a test runs them.

Start with `find.py`. The operators serve every language, and ask a node's `language` for whatever differs.
"""
