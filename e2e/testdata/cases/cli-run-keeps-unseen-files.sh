# What .durafsignore covers is in no branch, so nothing could bring it back.
git init -q app; cd app; mkdir -p exp/sub/data; echo k > exp/k; echo data/ > .durafsignore; echo precious > exp/sub/data/db
durafs run -q --as x -- sh -c 'ls exp/sub; mv exp exp2; mkdir gen; echo g > gen/g'
durafs apply x; cat exp/sub/data/db; ls exp
mkdir gen/data; echo later > gen/data/db
durafs undo . >/dev/null; cat exp/k exp/sub/data/db gen/data/db; ls . gen
durafs run -q --as y -- sh -c 'rm -r gen; echo file > gen; echo n > n'
durafs apply y 2>/dev/null; echo "exit $?"; cat gen/data/db; ls
durafs run -q -- ls
