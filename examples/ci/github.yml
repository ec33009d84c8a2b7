# Copy to .github/workflows/stackc.yml. requirements.txt pins the stackc that wrote the outputs.
name: stackc
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  recipes:
    if: github.event_name == 'pull_request'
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
  # Each spec's `image` names this registry. What is up to date there is not built.
  images:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: images
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - name: Install stackc
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install -r requirements.txt
          echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"
      - name: Log in
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          echo "$TOKEN" | podman login -u "$GITHUB_ACTOR" --password-stdin ghcr.io
          echo "CACHE=ghcr.io/${GITHUB_REPOSITORY,,}/cache" >> "$GITHUB_ENV"
      - name: Build and push
        run: stackc build specs --locked --engine podman --push --cache "$CACHE" --github >> "$GITHUB_STEP_SUMMARY"
