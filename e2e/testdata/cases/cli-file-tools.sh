# Conditions, append, copy, links, modes and times, beside a mount and across a crash.
tag() { durafs fs stat --json ws "$1" | jq -r .etag; }
echo one | durafs fs put --if-none-match '*' ws d/f
mkdir m; durafs mount ws m >/dev/null
old=$(tag d/f)
echo two >> m/d/f
echo lost | durafs fs put --if-match "$old" ws d/f 2>&1
durafs fs rm --if-match '' ws d/f 2>&1 | head -1
echo three | durafs fs append --if-match "$(tag d/f | tr -d '"')" ws d/f
durafs fs chmod ws 750 d/f
durafs fs ln ws d/f hard; durafs fs ln -s ws f d/soft
durafs snapshot ws before >/dev/null
durafs fs edit --if-match "$(tag hard)" ws d/soft two 2 >/dev/null
durafs fs cp ws d e; durafs fs cp --from @before ws d/f e/old
durafs fs touch --mtime 2020-02-03T04:05:06Z ws e/f
cat m/hard m/e/soft m/e/old | xargs
stat -c '%a %h %y' m/e/f

echo '# A mount and the API append at once.'
for i in $(seq 20); do echo "api $i" | durafs fs append ws log; done &
for i in $(seq 200); do echo "mount $i" >> m/log; done; wait
sort -u m/log | grep -cE '^(api|mount) [0-9]+$'
durafs unmount m >/dev/null

echo '# A tag survives a crash, and a condition that fails makes no workspace.'
last=$(echo kept | durafs fs put --json ws f | jq -r .etag)
kill -9 "$(durafs status --json | jq .pid)"
until now=$(tag f 2>/dev/null) && [ -n "$now" ]; do sleep 0.1; done
[ "$now" = "$last" ] && echo same
echo x | durafs fs put --if-match "$last" fresh f 2>&1
durafs list --json | jq -r '.[].name'
