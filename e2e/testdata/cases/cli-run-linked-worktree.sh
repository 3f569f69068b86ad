# A worktree's repository lies outside its folder.
git init -q -b main repo; cd repo; echo one > f; git add .; git commit -qm start; git worktree add -q ../linked -b topic; cd ../linked
durafs run --as fix -- sh -c 'git log --format=%s; echo two > f; git status --short; git commit -qam two 2>/dev/null || echo "no commit"' 2>../said
grep -c 'cannot commit' ../said
durafs run --allow-write ../repo -- true 2>/dev/null; echo "exit $?"
git log --format=%s topic
durafs apply fix >/dev/null; git status --short
