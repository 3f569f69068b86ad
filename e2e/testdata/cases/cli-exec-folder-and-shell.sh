echo here | durafs fs put ws "it's/-deep/f" >/dev/null
for backend in native shell; do
  durafs exec ws --backend $backend -C "/workspace/it's/-deep" --shell bash -- 'cat f; echo "line $LINENO"'
  durafs exec ws --backend $backend -C missing -- 'echo ran' 2>/dev/null; echo "exit $?"
done
durafs exec ws --backend js -C x -- '1' 2>&1
durafs exec ws -- 'a=(a b)' 2>&1 | tail -1
mcp-call ws exec '{"source": "a=(a b)"}' --backend native | grep '^\[This'
mcp-call ws exec '{"source": "a=(a b); ls", "shell": "bash", "dir": "it'\''s"}' --backend native
durafs runs ws --json | jq -r '.[0].source'
durafs exec ws --backend native --shell bash -e PATH=/nowhere -- 'a=(found it); echo "$0 ${a[0]} with $PATH"'
