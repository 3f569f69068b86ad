mkdir -p "$DURAFS_HOME"; printf '[backends.build]\ntype = "native"\ncache = true\n' > "$DURAFS_HOME/config.toml"
look='cat "${GOCACHE:-none}/entry" 2>/dev/null || echo cold'
durafs exec one --backend build -- 'mkdir -p "$GOCACHE"; echo warm > "$GOCACHE/entry"'
durafs fork one try >/dev/null
durafs exec one:try --backend build -- "$look"
durafs exec one -- "$look"
durafs exec two --backend build -- "$look"
durafs delete one; durafs exec one --backend build -- "$look"
