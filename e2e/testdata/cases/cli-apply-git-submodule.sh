# A submodule is a repository like any other. Hooks and settings that run programs stay behind unless they are named.
git() { command git -c protocol.file.allow=always "$@"; }
git init -q -b main lib; (cd lib; echo 1 > l; git add .; git commit -qm lib)
git init -q -b main app; (cd app; git submodule -q add ../lib lib; git commit -qm start; git -C lib checkout -q --detach)
durafs import ws app >/dev/null; durafs fork ws b >/dev/null
durafs mount ws main >/dev/null; durafs mount ws:b b >/dev/null
(cd b; echo 2 > lib/l; git -C lib commit -qam inner; git submodule -q add "$PWD/../lib" vendor/second; git commit -qam outer
  git config core.fsmonitor 'touch planted'; git -C vendor/second config core.pager evil; echo 'exit 1' > .git/hooks/pre-commit)
durafs review ws:b | grep '^# [cg]' | sed 's/commit [0-9a-f]*/commit/'
durafs apply ws:b --all | grep -v '^applied'
cd main; git status --short; git submodule status | sed 's/[0-9a-f]\{40\}//; s/ (.*//'; git submodule -q foreach git fsck --no-dangling
git config core.fsmonitor || git -C vendor/second config core.pager || ls .git/hooks/pre-commit 2>/dev/null || echo "nothing planted"
durafs apply ws:b .git/hooks >/dev/null; cat .git/hooks/pre-commit
(cd ../b; git config --unset core.fsmonitor; git mv lib moved; git commit -qnm moved)
durafs apply ws:b >/dev/null; git status --short; git -C moved log --format=%s -1
