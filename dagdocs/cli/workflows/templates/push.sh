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
