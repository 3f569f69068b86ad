# Each run is a step, whatever its backend. A deleted branch comes back, and two branches can use one snapshot name.
quiet() { "$@" 2>&1 | sed 's/[0-9-]\{10\} [0-9:]\{8\}/TIME/'; }
echo 1 | durafs fs put ws f >/dev/null; durafs fork ws b >/dev/null
durafs exec ws:b -n --backend shell -- 'echo 2 > f; echo 2 > g'
durafs exec ws:b -n --backend shell -- 'cat f' >/dev/null
durafs exec ws:b -n --backend native -- 'rm f g'
quiet durafs checkpoints ws:b; durafs log ws | wc -l
quiet durafs undo ws:b g; durafs fs ls ws:b
quiet durafs undo ws:b; quiet durafs undo ws:b; quiet durafs undo ws:b; durafs fs cat ws:b f
quiet durafs undo ws:b; quiet durafs redo ws:b; durafs fs cat ws:b f
durafs restore ws:b _1 f; durafs fs cat ws:b f
api POST 'ws:b/undo?paths=f' | jq -r .code; api POST 'ws:b/restore?snapshot=_1&path=f' | jq -r .code

durafs snapshot ws s; durafs snapshot ws:b s; durafs fs rm ws:b g; durafs restore ws:b s >/dev/null; durafs fs ls ws:b | xargs
durafs fs ls ws@s; durafs fs ls ws:b@s | xargs; durafs mount ws:main@s s >/dev/null; durafs delete ws@s 2>/dev/null || echo "in use"

durafs delete ws:b; quiet durafs fs ls ws:b; quiet durafs log ws --deleted; durafs undo ws:b; durafs fs ls ws:b | xargs
durafs delete ws:b; durafs gc ws >/dev/null; quiet durafs undelete ws:b
