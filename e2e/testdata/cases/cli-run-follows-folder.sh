# A new branch starts from the folder as it is now, and an old one goes on as it was.
git init -q app; cd app; mkdir -p src/deep; echo one > src/f; echo gone > old; git add .; git commit -qm start; git branch stale
durafs run --as first -- sh -c 'echo mine > made' 2>&1 | sed "s|$PWD|APP|"
rm old; git branch -qD stale; echo two > src/f; ln -s f src/link
cd src/deep
durafs run -q -- sh -c 'pwd | sed "s|.*/app||"; cat ../link; ls ../..; git branch; echo "$DURAFS_RUN"'
durafs run -q --as first -- sh -c 'cat ../f; ls ../..; echo new > here; echo new > ../f'
echo "-- paths are relative to the working folder"
durafs review first --stat here
durafs branches | cut -c1-41
durafs discard first; durafs review first 2>&1 | grep -c 'no branch'; durafs undo first
durafs discard main 2>&1 | head -1
echo "-- main changes only with the folder"
echo x | durafs fs put . x 2>/dev/null || echo refused
durafs exec . -- 'echo x > x' 2>/dev/null || echo refused
echo "-- a folder that is made anew"
cd ../../..; rm -rf app; git init -q app; cd app; mkdir src; echo three > src/f
durafs run -q -- sh -c 'find . -name .git -prune -o -type f -print; cat src/f; git branch'
ls -R
durafs check . >/dev/null && echo sound
