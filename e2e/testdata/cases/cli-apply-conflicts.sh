# A conflict changes nothing. Each way to settle one loses no line that is not in conflict.
mkdir start; (cd start; seq 9 > f; printf 'a\0' > binary; echo 1 > edited; seq 20 > moved; mkdir dir; echo 1 > dir/old; echo out/ > .gitignore)
durafs import ws start >/dev/null; durafs fork ws b >/dev/null
durafs mount ws main >/dev/null; durafs mount ws:b b >/dev/null
(cd b; sed -i '1c first
5c theirs' f; printf 'b\0' > binary; rm edited; echo file > clash; sed '1c one' moved > renamed; rm -r moved dir; mkdir out; echo b > out/x)
(cd main; sed -i '5c ours
9c last' f; chmod +x f; printf 'c\0' > binary; echo 2 > edited; mkdir clash; echo 1 > clash/in; echo 21 >> moved; echo 1 > dir/own; mkdir out; echo main > out/x)
show() { (cd main; find . -type f | sort | xargs; xargs < f; tr -d '\0' < binary; echo; sed -n '1p;$p' renamed | xargs; stat -c %a f); }
durafs snapshot ws before >/dev/null
durafs apply ws:b 2>&1; echo "exit $?"; durafs diff ws@before ws
for way in "--prefer from" "--prefer into" --markers; do
  echo "== $way"; durafs apply ws:b $way --dry-run >/dev/null 2>&1; durafs diff ws@before ws
  durafs apply ws:b $way >/dev/null 2>&1; echo "exit $?"; show
  durafs undo ws >/dev/null; durafs diff ws@before ws
done
echo "== one path, and then what is ignored"
durafs apply ws:b dir; durafs review ws:b --json | jq -r '[.files[].path] | join(" ")'
durafs apply ws:b out; cat main/out/x
