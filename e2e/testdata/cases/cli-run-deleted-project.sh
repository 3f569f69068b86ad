# A folder's deleted workspace comes back only as an ordinary one, with its branches, and the folder starts afresh.
mkdir project; cd project; echo one > f
durafs run --as try -- sh -c 'echo two > f' >/dev/null 2>&1
durafs create copy --from . && durafs fs cat copy f
durafs delete .
name=$(durafs list --deleted --json | jq -r '.[] | select(.project) | .name')
durafs undelete "$name" 2>&1 | grep -o 'another name with --as'
durafs undelete "$name" --as old && durafs fs cat old:try f
durafs run --as try -- cat f 2>/dev/null
