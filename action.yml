name: outcome-loop
description: Runs a command, and has an agent fix it until pinned checks pass.

inputs:
  command:
    description: The command to run in each round. Defaults to the one in outcome-loop.yaml.
  grader:
    description: The checks that must pass, one to a line.
  rubric:
    description: What a judge or reviewer holds the work to.
  agent:
    description: Who fixes failures. Install it in an earlier step; `none` grades once.
  base:
    description: Grade the checkout once under this branch's checks, such as origin/main. Needs its history.
  max-rounds:
    description: The most rounds to grade.
  budget:
    description: The US dollars after which the job ends.
  timeout:
    description: The time for the whole job, such as 30m.
  args:
    description: More arguments, one to a line and unquoted. The first may be `run` or `grade`.
  working-directory:
    description: The folder to start in.
    default: .
  binary:
    description: The path of an outcome-loop binary to use instead of the release's.
  user-namespaces:
    description: Whether to switch user namespaces on, with sudo, on GitHub's hosted Linux runners.
    default: "true"

outputs:
  status:
    description: How the job ended, such as `passed`, `not_met` or `stuck`.
    value: ${{ steps.loop.outputs.status }}
  exit-code:
    description: The exit code of outcome-loop.
    value: ${{ steps.loop.outputs.exit-code }}
  job:
    description: The job's id, for `outcome-loop job` in a later step.
    value: ${{ steps.loop.outputs.job }}
  results:
    description: The folder with result.json, junit.xml, summary.md and changes.patch.
    value: ${{ steps.loop.outputs.results }}

# Inputs reach the scripts only through `env`, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - name: Name the caches
      id: locate
      shell: bash
      env:
        LOOP_BINARY: ${{ inputs.binary }}
      run: exec bash "$GITHUB_ACTION_PATH/action/locate.sh"

    - name: Allow user namespaces
      shell: bash
      env:
        LOOP_USER_NAMESPACES: ${{ inputs.user-namespaces }}
      run: exec bash "$GITHUB_ACTION_PATH/action/namespaces.sh"

    - name: Download the binary
      id: release
      if: inputs.binary == ''
      shell: bash
      env:
        LOOP_ROOT: ${{ steps.locate.outputs.root }}
      run: exec bash "$GITHUB_ACTION_PATH/action/download.sh"

    - name: Restore the binary
      id: binary
      if: steps.release.outputs.found == 'false'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.locate.outputs.root }}/bin
        key: ${{ steps.locate.outputs.key }}-binary

    - name: Build the binary
      if: steps.release.outputs.found == 'false' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        LOOP_ROOT: ${{ steps.locate.outputs.root }}
      run: exec bash "$GITHUB_ACTION_PATH/action/build.sh"

    # Saved now, before any agent has run and whether or not the job passes.
    - name: Save the binary
      if: steps.release.outputs.found == 'false' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.locate.outputs.root }}/bin
        key: ${{ steps.locate.outputs.key }}-binary

    - name: Restore the compiled graders
      id: graders
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.locate.outputs.root }}/compiled
        key: ${{ steps.locate.outputs.key }}-graders
        restore-keys: ${{ steps.locate.outputs.key }}-graders-

    - name: Run outcome-loop
      id: loop
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOOP_ROOT: ${{ steps.locate.outputs.root }}
        LOOP_COMMAND: ${{ inputs.command }}
        LOOP_GRADER: ${{ inputs.grader }}
        LOOP_RUBRIC: ${{ inputs.rubric }}
        LOOP_AGENT: ${{ inputs.agent }}
        LOOP_BASE: ${{ inputs.base }}
        LOOP_MAX_ROUNDS: ${{ inputs.max-rounds }}
        LOOP_BUDGET: ${{ inputs.budget }}
        LOOP_TIMEOUT: ${{ inputs.timeout }}
        LOOP_ARGS: ${{ inputs.args }}
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"

    - name: Save the compiled graders
      if: always() && steps.loop.outputs.compiled != ''
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.locate.outputs.root }}/compiled
        key: ${{ steps.locate.outputs.key }}-graders-${{ steps.loop.outputs.compiled }}
