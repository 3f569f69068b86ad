version() { durafs review "$@" --json | sed -n 's/.*"version": *"\([^"]*\)".*/\1/p'; }
git init -q -b main app; cd app; mkdir sub; seq 9 > f; seq 9 > sub/a=b; seq 20 > old; git add .; git commit -qm start
durafs run -q --as fix -- sh -c 'sed -i "1c fix" f sub/a=b; mv old new'
durafs run -q --as rival -- sh -c 'sed -i "1c rival" f; sed -i "1c fix" sub/a=b; mv old new'
echo "-- two attempts"
durafs review fix --against rival --stat
echo "-- a version that is out of date"
seen=$(version fix)
durafs run -q --as fix -- sh -c 'sed -i "9c later" f'
durafs apply fix --if-version "$seen" 2>&1 | grep -c 'review them again'
durafs apply fix --if-version "" 2>/dev/null; echo "exit $?"; git status --short
echo "-- my own edits and a restart leave a version alone, and a new path is the whole rename"
seen=$(version fix)
sed -i '1c mine' f sub/a=b; git status >/dev/null; durafs stop
durafs apply fix new --if-version "$seen" >/dev/null; ls
echo "-- a side for each conflict"
durafs apply fix --take f=from >/dev/null 2>&1; echo "exit $?"
durafs apply fix --prefer from --take typo=into 2>&1 | grep -c 'typo is in no conflict'
(cd sub; durafs apply fix --take ../f=into --take a=b=from >/dev/null); sed -n '1p;9p' f; sed -n 1p sub/a=b
