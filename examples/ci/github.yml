# Copy to .github/workflows/stackc.yml. requirements.txt pins the stackc that wrote the outputs.
name: stackc
on: pull_request
permissions:
  contents: read
jobs:
  recipes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install stackc
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install -r requirements.txt
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - name: Summarise the change
        run: stackc diff specs --since "origin/$GITHUB_BASE_REF" --markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check the locks and the recipes
        if: ${{ !cancelled() }}
        run: stackc compile specs -o outputs --check --locked --github
