mkdir site; echo page > site/page
python3 -u -m http.server -b 127.0.0.1 -d site 0 >log 2>/dev/null & server=$!
until port=$(grep -so 'port [0-9]*' log); do sleep 0.05; done; port=${port#* }
get() { durafs exec ws --backend shell -- "curl -s $1:$port/page" 2>&1; echo "exit $?"; }
allow() { printf '[backends.shell]\nallow_net = [%s]\n' "$1" > "$DURAFS_HOME/config.toml"; }
echo x | durafs fs put ws f >/dev/null
get 127.0.0.1
allow '"127.0.0.1"'; get 127.0.0.1; get localhost
allow '"localhost"'; get localhost | sed 's/address [0-9.:]*:/address:/'
allow '"LocalHost", "127.0.0.1"'; get localhost
durafs backends | grep '^shell:'
durafs backends --json | jq -c '.[] | select(.id == "shell") | [.network, .allow_net]'
allow '"https://example.com"'; durafs backends 2>&1 | grep -o 'allow_net.*'
kill $server
