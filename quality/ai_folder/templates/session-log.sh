#!/bin/sh
# Appends a summary of the staged changes to today's log in .ai/sessions/. Written by `quad workspace`.
# Its argument is the way from the top of the repository to the folder that holds .ai/.
cd "./$1" && [ -d .ai ] || exit 0
git rev-parse --quiet --verify MERGE_HEAD >/dev/null && exit 0
changes=$(git -c core.quotePath=false diff --cached --relative --name-status -- . ':(exclude).ai/sessions')
[ -n "$changes" ] || exit 0

log=".ai/sessions/$(date +%Y-%m-%d).md"
# A commit that another hook refused, and that is tried again, gets one entry.
mark="<!-- $({ git rev-parse --quiet --verify HEAD; printf '%s' "$changes"; } | git hash-object --stdin | cut -c1-10) -->"
grep -qF "$mark" "$log" 2>/dev/null && exit 0

mkdir -p .ai/sessions
{
  [ -s "$log" ] || printf '# %s\n' "$(date +%Y-%m-%d)"
  printf '\n## %s, %s, on %s\n%s\n\n' "$(date +%H:%M)" "${GIT_AUTHOR_NAME:-$(git config user.name)}" \
    "$(git symbolic-ref --quiet --short HEAD || echo 'no branch')" "$mark"
  git diff --cached --relative --shortstat -- . ':(exclude).ai/sessions' | sed 's/^ *//'
  echo
  printf '%s\n' "$changes" | head -n 50 | awk -F '\t' '
    /^R/ { print "- Renamed `" $2 "` to `" $3 "`"; next }
    { print "- " ($1 == "A" ? "Added" : $1 == "D" ? "Deleted" : "Changed") " `" $NF "`" }'
} >>"$log"

# `git commit PATHS` works on a temporary index, and should hold those paths only.
case "$GIT_INDEX_FILE" in *next-index*) exit 0 ;; esac
git add -- "$log"
