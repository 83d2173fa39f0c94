# A pull request runs its own copy of this file, so it has no permission and no secret.
# All it does is finish, which starts review-loop.yml from the default branch.
name: review-loop signal
run-name: Pull request ${{ github.event.pull_request.number }}

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft, review_request_removed]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created, edited]
  merge_group:

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
