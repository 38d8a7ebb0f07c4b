# Reports what a pull request changes in the DAGs, and previews its site. Written by `dagdocs init --github`.
name: Review DAG changes

on:
  pull_request:
    types: [opened, synchronize, reopened, closed]

permissions: {}

# The runs of one pull request take turns. Other pull requests never cancel them.
concurrency:
  group: dagdocs-preview-${{ github.event.pull_request.number }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  DAGDOCS_CONFIG: "mkdocs.yml"
  DAGDOCS_SOURCE: "." # what pip installs
  NO_MKDOCS_2_WARNING: "1"
  NUMBER: ${{ github.event.pull_request.number }}
  COMMIT: ${{ github.event.pull_request.head.sha }}
  PREVIEW: pr-preview/pr-${{ github.event.pull_request.number }}

jobs:
  # The only job that sees the pull request's files. Its token cannot write.
  build:
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    env:
      DAGDOCS_DIFF_BASE: origin/${{ github.base_ref }}
      FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
    outputs:
      changed: ${{ steps.compare.outputs.changed }}
      compared: ${{ steps.compare.outcome }}
      built: ${{ steps.site.outcome }}
    steps:
      - name: Point gh at this server
        run: echo "GH_HOST=${GITHUB_SERVER_URL#*://}" >> "$GITHUB_ENV"
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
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
      - name: Use the base branch's settings for a fork
        if: env.FORK == 'true'
        run: git restore --source "$DAGDOCS_DIFF_BASE" -- "$DAGDOCS_CONFIG"
      - name: Compare with the base branch
        id: compare
        run: |
          options=(--config-file "$DAGDOCS_CONFIG" --base "$DAGDOCS_DIFF_BASE" --format markdown)
          mkdir "$RUNNER_TEMP/comment"
          dagdocs diff "${options[@]}" --preview-url "$DAGDOCS_SITE_URL" > "$RUNNER_TEMP/comment/linked.md"
          dagdocs diff "${options[@]}" --exit-code > "$RUNNER_TEMP/comment/plain.md" || echo "changed=true" >> "$GITHUB_OUTPUT"
          cat "$RUNNER_TEMP/comment/plain.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: dagdocs-comment
          path: ${{ runner.temp }}/comment
          overwrite: true
          retention-days: 14
      - name: Build the preview
        id: site
        if: steps.compare.outputs.changed == 'true'
        run: |
          if [[ $FORK == false ]]; then
            # The preview leaves out the unchanged pages that the published site has, if there is one yet.
            if git rev-parse --quiet --verify origin/gh-pages > /dev/null; then
              export DAGDOCS_PUBLISHED_URL=../../ DAGDOCS_PUBLISHED_FILES="$RUNNER_TEMP/published.txt"
              git -c core.quotePath=false ls-tree -r --name-only origin/gh-pages > "$DAGDOCS_PUBLISHED_FILES"
            fi
            mkdocs build --use-directory-urls --config-file "$DAGDOCS_CONFIG" --site-dir "$RUNNER_TEMP/site"
          else
            dagdocs build --config-file "$DAGDOCS_CONFIG" --base "$DAGDOCS_DIFF_BASE" --offline -o "$RUNNER_TEMP/site"
            printf '\nFor a preview, download the artifact dagdocs-site and open its index.html.\n' >> "$GITHUB_STEP_SUMMARY"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: dagdocs-site
          path: ${{ runner.temp }}/site
          overwrite: true
          retention-days: 14
        if: steps.site.outcome == 'success'
      - name: Annotate new findings, and fail on new errors
        if: ${{ !cancelled() && steps.compare.outcome == 'success' }}
        run: dagdocs diff --config-file "$DAGDOCS_CONFIG" --base "$DAGDOCS_DIFF_BASE" --format github --lines-of "$COMMIT" --fail-on-new-errors

  # The jobs that may write check nothing out, and never run for a fork.
  publish:
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.compared == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pages: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_ENTERPRISE_TOKEN: ${{ github.token }}
      BUILT: ${{ needs.build.outputs.built == 'success' }}
    steps:
      - name: Point gh at this server
        run: echo "GH_HOST=${GITHUB_SERVER_URL#*://}" >> "$GITHUB_ENV"
      - name: Check that this run is still the latest
        id: latest
        run: |
          now=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER" --jq '.state + " " + .head.sha')
          if [[ $now == "open $COMMIT" ]]; then echo "latest=true" >> "$GITHUB_OUTPUT"; fi
      - uses: actions/download-artifact@v7
        if: env.BUILT == 'true'
        with:
          name: dagdocs-site
          path: ${{ runner.temp }}/site
      - uses: actions/download-artifact@v7
        with:
          name: dagdocs-comment
          path: ${{ runner.temp }}/comment
      - name: Publish the preview, or remove one that is out of date
        id: preview
        if: steps.latest.outputs.latest == 'true'
        env:
          MESSAGE: Update ${{ env.PREVIEW }}
        run: |
          edit() {
            rm -rf "$PREVIEW"
            if [[ $BUILT == false ]]; then return; fi
            mkdir -p "$PREVIEW"
            cp -R "$RUNNER_TEMP/site/." "$PREVIEW"
            touch .nojekyll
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
      - name: Write or update the comment
        if: ${{ !cancelled() && steps.latest.outputs.latest == 'true' }}
        env:
          CHANGED: ${{ needs.build.outputs.changed == 'true' }}
          PUSHED: ${{ steps.preview.outcome == 'success' }}
        run: |
          body="$RUNNER_TEMP/comment/plain.md"
          if [[ $BUILT == true && $PUSHED == true ]] && gh api --silent "repos/$GITHUB_REPOSITORY/pages"; then
            body="$RUNNER_TEMP/comment/linked.md"
          fi
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- dagdocs -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [[ -n $id ]]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$body"
          elif [[ $CHANGED == true ]]; then
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$body"
          fi

  clean-up:
    if: github.event.action == 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pages: write
    steps:
      - name: Point gh at this server
        run: echo "GH_HOST=${GITHUB_SERVER_URL#*://}" >> "$GITHUB_ENV"
      - name: Remove the preview
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          MESSAGE: Remove ${{ env.PREVIEW }}
        run: |
          edit() { rm -rf "$PREVIEW"; }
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
