name: review-loop
description: Routes a pull request, counts its approvals, reviews it quietly and takes lessons. It needs no checkout.

inputs:
  lane:
    description: "`gate` for the status alone, or `talk` for the rest. Default: both."
  token:
    description: The token that reads and writes the repository.
    default: ${{ github.token }}
  account:
    description: With an App's token as `token`, the App's account, such as `my-app[bot]`.
  teams-token:
    description: A token that may read the organisation's members. The workflow's own cannot.
  policy-ref:
    description: "The protected branch, which sets the rules. Default: the default branch."
  install-only:
    description: "`true` handles no event, and puts `review-loop` on the PATH of the later steps."
    default: "false"

outputs:
  ledger:
    description: The file that holds what this run recorded, if anything.
    value: ${{ steps.handle.outputs.ledger }}

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      working-directory: ${{ runner.temp }}
      run: python3 -I "$GITHUB_ACTION_PATH/scripts/review-loop" --set-up github
    - name: Put it on the PATH
      id: path
      if: inputs.install-only == 'true'
      shell: bash
      run: |
        mkdir -p "$RUNNER_TEMP/review-loop-bin"
        printf '#!/usr/bin/env bash\nexec python3 -I %q "$@"\n' "$GITHUB_ACTION_PATH/scripts/review-loop" \
          > "$RUNNER_TEMP/review-loop-bin/review-loop"
        chmod +x "$RUNNER_TEMP/review-loop-bin/review-loop"
        echo "$RUNNER_TEMP/review-loop-bin" >> "$GITHUB_PATH"
    - name: Handle the event
      if: inputs.install-only != 'true'
      id: handle
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        REVIEW_LOOP_TEAMS_TOKEN: ${{ inputs.teams-token }}
        ACCOUNT: ${{ inputs.token == github.token && 'github-actions[bot]' || inputs.account }}
        LANE: ${{ inputs.lane }}
        POLICY_REF: ${{ inputs.policy-ref }}
      run: >-
        python3 -I "$GITHUB_ACTION_PATH/scripts/review-loop" github --state "$RUNNER_TEMP/review-loop"
        ${ACCOUNT:+"--account=$ACCOUNT"} ${LANE:+"--lane=$LANE"} ${POLICY_REF:+"--policy-ref=$POLICY_REF"}
    # Enterprise Server lacks the artifact service that this needs.
    - name: Save the ledger
      if: >-
        always() && steps.handle.outputs.ledger
        && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com'))
      uses: actions/upload-artifact@v7
      with:
        name: review-loop-ledger-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
        path: ${{ steps.handle.outputs.ledger }}
        include-hidden-files: true
        overwrite: true
