# GitHub runs the default branch's copy of this file. It checks nothing out, and runs no code from a pull request.
name: review-loop

on:
  workflow_run:
    workflows: [review-loop signal]
    types: [completed]
  issue_comment:
    types: [created, edited]
  push:
    branches: [__BRANCH__]
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:
    inputs:
      pull_request:
        description: A pull request's number. Without one, the green gates and the lessons are checked.
        required: false

permissions: {}

# In a concurrency group a new job replaces the one that waits, so each `if` admits only jobs that do its work too.
jobs:
  gate:
    if: >-
      __IS_BOT_EVENT__
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency:
      group: >-
        review-loop gate ${{ __PULL_REQUEST__ || github.run_id }}
    permissions:
      contents: read
      issues: read
      pull-requests: read
      statuses: write
    steps:
      - uses: __ACTION__
        with:
          lane: gate
          teams-token: ${{ secrets.REVIEW_LOOP_TEAMS_TOKEN }}__POLICY_REF__

  talk:
    if: >-
      github.event.workflow_run.event != 'merge_group' && (
      __IS_BOT_EVENT__)
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: >-
        review-loop talk ${{ __PULL_REQUEST__ || 'lessons' }}
    permissions:
      contents: write # For the branch that carries lessons.
      issues: write
      pull-requests: write
    steps:
      - uses: __ACTION__
        with:
          lane: talk
          teams-token: ${{ secrets.REVIEW_LOOP_TEAMS_TOKEN }}__POLICY_REF__
        env: # With no key it still routes, gates and takes lessons.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
          MODEL_BASE_URL: ${{ vars.MODEL_BASE_URL }}
          REVIEW_MODEL: ${{ vars.REVIEW_MODEL }}
