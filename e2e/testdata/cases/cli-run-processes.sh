mkdir app; cd app
echo "-- pipes, and statuses"
printf 'a\0b' | durafs run -q -- sh -c 'od -An -c; echo err >&2; [ -t 0 ] || [ -t 1 ] || echo "no terminal"' 2>../err; cat ../err
durafs run -q -- sh -c 'kill -TERM $$'; echo $?
durafs run -q -- no-such-program 2>/dev/null; echo $?
durafs run -q -- 'echo one && echo line'
durafs run -q echo --as 'its own' ''
echo "-- what it starts ends with it"
mark=$((100000 + $$))
durafs run -q -- sh -c "setsid sleep $mark & sleep $mark & echo left"; grep -las "sleep.$mark" /proc/[0-9]*/cmdline
await() { until durafs fs cat "$1" "$2" >/dev/null 2>&1; do sleep 0.05; done; }
echo "-- a second command joins the first"
durafs run -q --as pair -- sh -c 'touch up; until [ -e word ]; do sleep 0.05; done; cat word' & await .:pair up
durafs branches | awk '$1 == "pair" { print $2 }'
durafs discard pair 2>/dev/null || echo "in use"
durafs run -q --as pair -- sh -c 'echo hello > w; mv w word'; wait
echo "-- signals are passed on"
durafs run -q --as term -- sh -c 'trap "echo caught; exit 5" TERM; { touch up; sleep 60; } & wait' & await .:term up
kill $!; wait $!; echo $?
echo "-- kill -9 of the client, and of the daemon"
durafs run -q --as client -- sh -c "echo saved > u; mv u up; sleep $mark" & await .:client up
kill -9 $!; wait $! 2>/dev/null
while grep -qas "sleep.$mark" /proc/[0-9]*/cmdline; do sleep 0.05; done
durafs run -q --as client -- cat up
durafs run -q --as daemon -- sh -c "echo saved > f; sync f; touch up; sleep $mark" 2>/dev/null & await .:daemon up
kill -9 "$(durafs status --json | jq .pid)"; wait $!; echo $?
durafs run -q --as daemon -- cat f 2>/dev/null
ls
