- id: review-lessons
  name: review-loop lessons check
  description: Fails on lesson problems that this change brings, and warns when it edits a lesson's evidence.
  entry: review-loop lessons check --changed
  language: python
  pass_filenames: false
  always_run: true # A commit that only deletes files can delete evidence.
  verbose: true # pre-commit hides the warnings of a hook that passes.
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
