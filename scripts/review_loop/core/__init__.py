"""What the features share. Nothing here imports a feature.

A review starts from two immutable values: a `Change` (`change/`) and a `Policy` (`policy/`), both read through `git/`.
`lessons/` reads REVIEW-LESSONS.md, `findings/` and `ledger/` keep what reviewers found, `languages/` and `models/` hold
one file for each language and model back end, and `output/` prints, after `masking/` has hidden any secrets.
"""
