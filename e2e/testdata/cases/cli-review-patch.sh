# git apply makes the branch's files from a review, whatever it has.
git init -q app; (cd app; seq 100 > moved; seq 200 300 > copied; echo 1 > mode; printf 'a\0' > binary; ln -s mode link; echo 1 > turns; printf 'a\r\nb' > crlf
  printf '\xef\xbb\xbf*.log\r\n!keep.log\r\nbuild/\r\n' > .gitignore; mkdir build sub; echo 1 > build/tracked; echo '/local' > sub/.gitignore
  git add .; git add -f build/tracked; git commit -qm start)
durafs import ws app >/dev/null; durafs fork ws b >/dev/null; durafs mount ws:b b >/dev/null
(cd b; mv moved 'with space'; echo more >> 'with space'; sed 1d copied > alike; rm copied turns; chmod +x mode; printf 'b\0' > binary; ln -sf crlf link
  mkdir turns empty; echo 1 > turns/in; printf 'a\r\nc' > crlf; echo 1 > $'odd\n"name'; echo 2 > build/tracked; chmod 600 crlf
  echo 1 | tee a.log keep.log build/out sub/local local >/dev/null; git status >/dev/null; git tag t)
durafs review ws:b --stat
durafs review ws:b > patch; grep '^#' patch
(cd app; git apply ../patch; diff -rq --no-dereference -x .git . ../b; stat -c %a mode)
git -C app stash -qu; durafs review ws:b --all | (cd app; git apply; diff -rq --no-dereference -x .git . ../b)
durafs review ws:b --all | grep -c '^# +++ b/.git/refs/tags/t'
durafs review ws:b mode link --color always | cat -v
durafs review ws:b nowhere 2>&1; durafs review ws 2>&1
