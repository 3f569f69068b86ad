# The branch that is checked out moves only if its index can follow. Each kind of index and of hash is tried.
try() {
  echo "== $1"; rm -rf app; git init -q -b main $2 app
  (cd app; mkdir d; echo 1 > d/f; echo 1 > g; git add .; git commit -qm start; git gc -q)
  durafs import "$1" app >/dev/null; durafs fork "$1" b >/dev/null
  durafs mount "$1" main >/dev/null; durafs mount "$1:b" b >/dev/null
  (cd b; echo 2 > d/f; git rm -q g; mkdir g; echo 1 > g/h; git add .; git commit -qm next; git repack -adq)
  (cd main; eval "$3")
  durafs apply "$1:b" 2>&1 | grep -v '^applied'
  git -C main status --short; git -C main fsck --strict --no-dangling; git -C main log --format=%s -1
  durafs unmount main >/dev/null; durafs unmount b >/dev/null
}
try untouched "" :
try sha256 --object-format=sha256 'git status >/dev/null'
try version4 "" 'git update-index --index-version 4; echo n > n; git add -N n'
try split "" 'git update-index --split-index'
try staged "" 'echo 3 > d/f; git add d/f; echo 1 > d/f'
try bisecting "" 'git bisect start >/dev/null'
try elsewhere "" 'git checkout -qb other'
try locked "" 'touch .git/index.lock'
