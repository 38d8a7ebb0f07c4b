# Publishes the site to the gh-pages branch. Written by `dagdocs init --github`.
name: Publish the DAG catalog

on:
  push:
    branches: ["main"]
  workflow_dispatch:

permissions: {}

# A waiting run may be replaced by a later one. That loses nothing, since every run builds the newest commit.
concurrency:
  group: dagdocs-publish-${{ github.ref }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  DAGDOCS_CONFIG: "mkdocs.yml"
  DAGDOCS_SOURCE: "." # what pip installs
  NO_MKDOCS_2_WARNING: "1"

jobs:
  build:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    steps:
      - name: Point gh at this server
        run: echo "GH_HOST=${GITHUB_SERVER_URL#*://}" >> "$GITHUB_ENV"
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.ref }}
          persist-credentials: false
      - name: Find the site's address
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
        run: |
          url=$(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .html_url) ||
            url="https://${GITHUB_REPOSITORY%/*}.github.io/${GITHUB_REPOSITORY#*/}"
          echo "DAGDOCS_SITE_URL=${url%/}/${PREVIEW:+$PREVIEW/}" >> "$GITHUB_ENV"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install dagdocs
        run: pip install "${DAGDOCS_SOURCE:?Set it in this workflow to the git URL or path of dagdocs.}"
      - name: Build the site
        run: mkdocs build --config-file "$DAGDOCS_CONFIG" --site-dir "$RUNNER_TEMP/site"
      - uses: actions/upload-artifact@v6
        with:
          name: dagdocs-site
          path: ${{ runner.temp }}/site
          overwrite: true
          retention-days: 14

  # The job that may write runs nothing from the repository.
  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pages: write
      pull-requests: read
    steps:
      - name: Point gh at this server
        run: echo "GH_HOST=${GITHUB_SERVER_URL#*://}" >> "$GITHUB_ENV"
      - uses: actions/download-artifact@v7
        with:
          name: dagdocs-site
          path: ${{ runner.temp }}/site
      - name: Publish the site
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          MESSAGE: Publish the site
        run: |
          edit() {
            find . -mindepth 1 -maxdepth 1 ! -name .git ! -name pr-preview ! -name CNAME -exec rm -rf {} +
            cp -R "$RUNNER_TEMP/site/." .
            touch .nojekyll
            # No workflow runs when a pull request with a merge conflict is closed, so its preview is still here.
            for preview in pr-preview/pr-*; do
              [[ -d $preview ]] || continue
              state=$(gh api "repos/$GITHUB_REPOSITORY/pulls/${preview##*-}" --jq .state) || continue
              if [[ $state == closed ]]; then rm -rf "$preview"; fi
            done
          }
          # A push succeeds only on top of what it fetched, so a run that loses a race starts again and overwrites nothing.
          for attempt in 1 2 3 4 5 6 7 8 9 10; do
            cd "$(mktemp -d "$RUNNER_TEMP/pages.XXXXXX")"
            git init --quiet --initial-branch=gh-pages
            git config credential.helper '!gh auth git-credential'
            git config user.name 'github-actions[bot]'
            git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
            git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
            if git fetch --quiet --depth=1 origin gh-pages; then git reset --quiet --hard FETCH_HEAD; fi
            edit
            git add --all --force
            if git diff --cached --quiet; then exit 0; fi
            git commit --quiet --message "$MESSAGE"
            if git push --quiet origin HEAD:refs/heads/gh-pages; then
              # A push with the workflow's own token is not sure to start a Pages build.
              gh api --silent --method POST "repos/$GITHUB_REPOSITORY/pages/builds" ||
                echo "::warning::Under Settings > Pages, choose 'Deploy from a branch' and gh-pages."
              exit 0
            fi
            sleep "$((RANDOM % (2 * attempt)))"
          done
          echo "::error::Could not push to gh-pages."
          exit 1
