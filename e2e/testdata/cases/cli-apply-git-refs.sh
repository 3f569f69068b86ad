# Refs move only forward, and what has diverged gets a name. Either side may pack its refs and collect its garbage.
git init -q -b main app; (cd app; seq 50 > f; echo x > gone; git add .; git commit -qm start; git branch old; git tag v1
  git checkout -qb topic; echo topic > topic; git add .; git commit -qm topic; git checkout -q main)
durafs import ws app >/dev/null
for name in a b c; do durafs fork ws $name >/dev/null; durafs mount ws:$name $name >/dev/null; done
durafs mount ws main >/dev/null
state() { git -C "$1" status --short; git -C "$1" fsck --strict --no-dangling 2>&1; git -C "$1" log --format=%s | xargs; }
apply() { durafs apply "$@" | grep -v '^applied'; }

echo "== forward, beside staged work"
(cd a; sed -i '1c one' f; git rm -q gone; mkdir d; echo new > d/new; git add .; git commit -qm first; git branch -qD old; git gc -q --prune=now)
(cd main; echo staged > staged; git add staged; sed -i '50c fifty' f)
durafs review ws:a --stat | sed 's/commit [0-9a-f]*/commit/; s/[0-9]* files in .git/N files in .git/'
apply ws:a; state main; git -C main branch --format='%(refname:short)' | xargs
apply ws:a; durafs review ws:a 2>&1

echo "== diverged, twice, with a tag and a stash"
(cd b; sed -i '25c mid' f; git commit -qam second; git tag -f v1 >/dev/null; echo stashed >> gone; git stash -q)
(cd main; git stash -q; git pack-refs --all)
apply ws:b; state main; git -C main stash list | cut -d: -f1,3 | sed 's/ [0-9a-f]* / /'
(cd b; echo more > more; git add .; git commit -qm third)
apply ws:b; git -C main log --format=%s durafs/b/main | xargs

echo "== a commit that needs what the target has pruned"
(cd main; git branch -qD topic; git reflog expire --expire-unreachable=now --all; git gc -q --prune=now)
packs() { ls main/.git/objects/pack/*.pack; }
(cd c; git tag harmless); packs > packs; apply ws:c; packs | cmp - packs
(cd c; git checkout -q --detach topic; git commit -q --allow-empty -m detached)
apply ws:c; git -C main fsck --strict --no-dangling; git -C main log --format=%s durafs/c/HEAD | xargs

echo "== the other way, and undone"
apply ws --into ws:a; state a
durafs undo ws:a >/dev/null; state a
touch -d yesterday a/f; git -C a status >/dev/null; durafs redo ws:a >/dev/null; ls a/more
durafs check ws >/dev/null
