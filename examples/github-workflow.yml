# Written by `compound schedule install --github`. You may edit it. Checksum: b0adbf47c99c6514
name: compound

on:
  schedule:
    - cron: "30 0 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: compound
  cancel-in-progress: false

env:
  # Git reads the token from compound's environment. None lies on disk for an agent to find.
  GIT_CONFIG_COUNT: "3"
  GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
  GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'
  # Some deploy services and rulesets take only the commits of a member. Set these variables then.
  GIT_CONFIG_KEY_1: user.name
  GIT_CONFIG_VALUE_1: ${{ vars.COMPOUND_GIT_NAME || 'github-actions[bot]' }}
  GIT_CONFIG_KEY_2: user.email
  GIT_CONFIG_VALUE_2: ${{ vars.COMPOUND_GIT_EMAIL || '41898282+github-actions[bot]@users.noreply.github.com' }}

jobs:
  tend:
    name: Tend the open pull requests
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
      actions: read
      checks: read
      statuses: read
    outputs:
      may-publish: ${{ steps.rehearse.outcome }}
    steps:
      - &checkout
        uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - &python
        # compound and the agent run on these two. The versions that the project pins come later.
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - &node
        uses: actions/setup-node@v6
        with:
          node-version: lts/*
          package-manager-cache: false
      - &compound
        name: Install compound
        env:
          SOURCE: ${{ vars.COMPOUND_SOURCE }}
        run: |
          # A bare name would fetch a stranger's package: compound is on no index.
          if [[ "$SOURCE" != */* ]]; then
            echo "::error::Set the repository variable COMPOUND_SOURCE to compound's git URL (git+https://…) or a wheel's."
            exit 1
          fi
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/python" -m pip install --quiet -- "$SOURCE"
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/venv/bin/compound" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - &agent
        name: Install the agent
        run: |
          npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code
      - &tools
        name: Install what the checks need
        run: |
          # Add what else your project needs here. Every job runs this step.
          true
      - &recall
        # Losing this cache loses lessons. What was tried is read from the pull requests.
        name: Recall skills and memory
        uses: actions/cache/restore@v5
        with:
          path: ~/.claude/compounded
          key: compound-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}-${{ strategy.job-index }}
          restore-keys: compound-
      - name: Rehearse publishing
        id: rehearse
        env:
          GITHUB_TOKEN: ${{ secrets.COMPOUND_GITHUB_TOKEN || github.token }}
        run: compound publish --check
      - name: Tend
        env:
          COMPOUND_UNPUSHED_DIR: ${{ runner.temp }}/unpushed
          GITHUB_TOKEN: ${{ secrets.COMPOUND_GITHUB_TOKEN || github.token }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        run: compound review
      - &unpushed
        name: Keep the work that could not be pushed
        if: ${{ always() }}
        uses: actions/upload-artifact@v7
        with:
          name: unpushed-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/unpushed
          if-no-files-found: ignore
          retention-days: 30
      - &remember
        name: Keep skills and memory
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v5
        with:
          path: ~/.claude/compounded
          key: compound-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}-${{ strategy.job-index }}
      - &digest
        name: Write the digest
        if: ${{ !cancelled() }}
        run: compound digest --output "$RUNNER_TEMP/digest.html"
      - &upload
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: digest-${{ github.job }}-${{ strategy.job-index }}
          path: ${{ runner.temp }}/digest.html
          retention-days: 30
          overwrite: true

  analyse:
    name: Choose tonight's priorities
    needs: tend
    # A review that failed is no obstacle, but nothing is paid for that could not be published.
    if: ${{ !cancelled() && needs.tend.outputs.may-publish == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      pull-requests: read
    outputs:
      ranks: ${{ steps.count.outputs.ranks }}
    steps:
      - *checkout
      - *python
      - *node
      - *compound
      - *agent
      - *tools
      - *recall
      - name: Analyse
        env:
          GITHUB_TOKEN: ${{ github.token }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        run: compound run --dry-run --top 2 --json > "$RUNNER_TEMP/analysis.json"
      - name: Count the priorities
        id: count
        # Only numbers leave this step. The report's words travel in the file.
        run: |
          python -I - "$RUNNER_TEMP/analysis.json" >> "$GITHUB_OUTPUT" <<'PYTHON'
          import json, sys
          analysis = json.load(open(sys.argv[1], "rb"))
          count = 1 + len(analysis["runners_up"]) if analysis["priority_item"] else 0
          print(f"ranks={list(range(1, count + 1))}")
          PYTHON
      - uses: actions/upload-artifact@v7
        with:
          name: analysis
          path: ${{ runner.temp }}/analysis.json
          retention-days: 7
          overwrite: true

  work:
    name: Priority ${{ matrix.rank }}
    needs: analyse
    if: ${{ !cancelled() && needs.analyse.result == 'success' && needs.analyse.outputs.ranks != '[]' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        rank: ${{ fromJSON(needs.analyse.outputs.ranks) }}
    steps:
      - *checkout
      - *python
      - *node
      - *compound
      - *agent
      - *tools
      - *recall
      - uses: actions/download-artifact@v8
        with:
          name: analysis
          path: ${{ runner.temp }}
      - name: Work
        env:
          RANK: ${{ matrix.rank }}
          COUNT: ${{ strategy.job-total }}
          # GitHub ends a job after six hours, and its disk with it. Finished tasks go out before.
          TIME_LIMIT: 330m
          COMPOUND_UNPUSHED_DIR: ${{ runner.temp }}/unpushed
          GITHUB_TOKEN: ${{ secrets.COMPOUND_GITHUB_TOKEN || github.token }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        run: |
          status=0
          timeout --foreground "$TIME_LIMIT" \
            compound run --analysis "$RUNNER_TEMP/analysis.json" --rank "$RANK" --top "$COUNT" || status=$?
          if [ "$status" = 124 ]; then compound publish; fi
          exit "$status"
      - *unpushed
      - *remember
      - *digest
      - *upload
