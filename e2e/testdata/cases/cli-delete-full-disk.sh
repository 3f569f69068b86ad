# The home's disk is full. A delete frees nothing, and a purge does: of a workspace in the trash, and of one that is not.
mkdir disk
mount -t tmpfs -o size=40m tmpfs disk
export DURAFS_HOME=$PWD/disk/home
# An open workspace takes more than its data, and for a moment twice as much, so only one is open at a time.
for ws in one two three; do head -c 6M /dev/urandom | durafs fs put $ws f >/dev/null; durafs stop >/dev/null; done
durafs fs cat three f | cksum > sum
durafs stop >/dev/null
durafs list >/dev/null
fill() { cat /dev/zero >> disk/other 2>/dev/null; }
free() { echo "$1: $(( $(df -k --output=avail disk | tail -1) / 5000 ))"; }
fill; durafs delete one; durafs delete three; free deleted
durafs delete one --purge; free "purged from the trash"
fill; durafs delete two --purge; free purged
durafs undelete three
durafs fs cat three f | cksum | cmp - sum
durafs list --deleted --json
durafs stop >/dev/null
