name: typebench
description: Fail when type checking gets slower or larger, with a test that holds on noisy runners.
inputs:
  project:
    description: A folder, a corpus name, or a release as NAME==VERSION.
    default: .
  baseline:
    description: NAME, NAME==VERSION, a wheel, an executable, or git:REVISION.
    required: true
  candidate:
    description: As baseline. `git:` alone is the working tree.
    required: true
  tool:
    description: The checker to use when comparing revisions.
    default: ""
  budget:
    description: Seconds to spend on pairs, at most. By default 300, or up to 1800 for slow checkers.
    default: ""
  metric:
    description: time, or instructions, for which the runner needs valgrind or hardware counters.
    default: time
  margin:
    description: Smaller changes count as the same. By default 0.05, or 0.005 for instructions.
    default: ""
  options:
    description: Further options for `typebench ab`, separated by spaces.
    default: ""
outputs:
  verdict:
    description: faster, slower, same or inconclusive.
    value: ${{ steps.ab.outputs.verdict }}
  results:
    description: The path of the JSON result.
    value: ${{ steps.ab.outputs.results }}
  markdown:
    description: The path of a comment for the pull request.
    value: ${{ steps.ab.outputs.markdown }}
runs:
  using: composite
  steps:
    - name: Install typebench
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/typebench"
        "$RUNNER_TEMP/typebench/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Compare
      id: ab
      shell: bash
      # Inputs arrive as variables, so that none of them is read as shell code.
      env:
        PROJECT: ${{ inputs.project }}
        BASELINE: ${{ inputs.baseline }}
        CANDIDATE: ${{ inputs.candidate }}
        TOOL: ${{ inputs.tool }}
        BUDGET: ${{ inputs.budget }}
        METRIC: ${{ inputs.metric }}
        MARGIN: ${{ inputs.margin }}
        OPTIONS: ${{ inputs.options }}
      run: |
        bin="$RUNNER_TEMP/typebench/bin"
        out=$(mktemp -d "$RUNNER_TEMP/typebench-ab.XXXXXX")
        set -f
        status=0
        "$bin/typebench" ab --baseline="$BASELINE" --candidate="$CANDIDATE" ${TOOL:+"--tool=$TOOL"} \
          ${BUDGET:+"--budget=$BUDGET"} --metric="$METRIC" ${MARGIN:+"--margin=$MARGIN"} \
          --output="$out/ab.json" --markdown="$out/ab.md" $OPTIONS -- "$PROJECT" || status=$?
        if [ -f "$out/ab.md" ]; then
          cat "$out/ab.md" >> "$GITHUB_STEP_SUMMARY"
          verdict=$("$bin/python" -c 'import json, sys; print(json.load(sys.stdin)["verdict"])' < "$out/ab.json")
          printf '%s\n' "verdict=$verdict" "results=$out/ab.json" "markdown=$out/ab.md" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
