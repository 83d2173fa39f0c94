# Scores the reviewer on the golden set. Each run pays for three reviews of every case.
name: review-loop score

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: review-loop score

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          ref: __BRANCH__
          fetch-depth: 0 # Cases name old commits.
          persist-credentials: false
      - uses: __ACTION__
        with:
          install-only: true
      - name: Score
        id: score
        shell: bash
        timeout-minutes: 170
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          MODEL_API_KEY: ${{ secrets.MODEL_API_KEY }}
          MODEL_BASE_URL: ${{ vars.MODEL_BASE_URL }}
          REVIEW_MODEL: ${{ vars.REVIEW_MODEL }}
        run: |
          git config review-loop.policyRef "$(git branch --show-current)"
          options=(--output scorecard.json --format markdown)
          if [ -f review-scorecard.json ]; then options+=(--baseline review-scorecard.json); fi
          status=0
          review-loop score review-golden.json "${options[@]}" >> "$GITHUB_STEP_SUMMARY" || status=$?
          case $status in
            0) ;;
            1) echo "::error::The score has dropped beyond noise. The summary says where." ;;
            3) echo "::error::Some reviews did not finish." ;;
            *) echo "::error::Nothing was scored. The log says why." ;;
          esac
          exit $status
      # Enterprise Server lacks the artifact service that this needs.
      - name: Keep the scorecard
        if: always() && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
        uses: actions/upload-artifact@v7
        with:
          name: review-loop-scorecard
          path: scorecard.json
          if-no-files-found: ignore
          overwrite: true
