git init -q -b main app; cd app; seq 30 > f; mkdir out ../outside; echo x > out/x; git add .; git commit -qm start
durafs run -q --as fix -- sh -c 'sed -i "3c fix" f; echo new > g; git add .; git commit -qm fix
  git config core.fsmonitor evil; echo "[run]" > .durafs.toml; echo "*" > .durafsignore'
sed -i '15c before' f
durafs apply fix | grep -v '^git:'
git log --format=%s; git status --short; git config core.fsmonitor; git fsck 2>&1
echo "-- settings stay out even when they are named"
durafs apply fix .git/config .durafs.toml >/dev/null; git config core.fsmonitor; ls -A
echo "-- undo keeps what I did before the apply and after it"
sed -i '28c after' f
durafs undo . >/dev/null; sed -n '3p;15p;28p' f; git log --format=%s; git status --short
durafs redo . >/dev/null; sed -n '3p;15p;28p' f; git log --format=%s
echo "-- and refuses to guess"
sed -i '3c reworked' f
durafs undo . >/dev/null 2>&1; echo "exit $?"; sed -n 3p f; ls
echo "-- a folder that has become a symlink is not followed"
durafs run -q --as out -- sh -c 'echo changed > out/x; echo new > out/y'
rm -r out; ln -s ../outside out
durafs apply out >/dev/null 2>&1; echo "exit $?"
durafs apply out --prefer from >/dev/null 2>&1; ls -A ../outside
echo "-- commits stay once git has been used since"
git init -q ../second; cd ../second; git commit -q --allow-empty -m start
durafs run -q --as n -- sh -c 'echo n > n; git add n; git commit -qm n'; durafs apply n >/dev/null; echo z > z; git add z
durafs undo . | head -1; git log --format=%s; git status --short
echo "-- a new submodule"
git -C ../app stash -qu
durafs run -q --as s --allow-read ../app -- git -c protocol.file.allow=always submodule -q add ../app s 2>/dev/null; durafs apply s >/dev/null
git add .gitmodules s 2>/dev/null; git submodule -q init 2>/dev/null; git submodule status | cut -c1,42-43; git -C s status --short
