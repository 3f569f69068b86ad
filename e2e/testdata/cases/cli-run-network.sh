mkdir app site; echo page > site/page; cd app
python3 -u -m http.server -b 127.0.0.1 -d ../site 0 >../log 2>/dev/null & server=$!
until port=$(grep -so 'port [0-9]*' ../log); do sleep 0.05; done; port=${port#* }
get() { durafs run -q --as a "${@:2}" -- sh -c "curl -fsS $1:$port/page 2>/dev/null || echo refused" 2>../said; }
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
get 127.0.0.1
get 127.0.0.1 --no-net
get localhost --allow-net LocalHost
get '--proxytunnel localhost' --allow-net localhost
get '--noproxy "*" localhost' --allow-net localhost
get '--noproxy "" 127.0.0.1' --allow-net localhost
cut -d';' -f1 ../said; cut -d' ' -f2- "$(sed 's/.* is in //' ../said)"
durafs run --allow-net https://example.com -- true 2>&1
printf '[run]\nno_net = true\n' > .durafs.toml; get 127.0.0.1
kill $server
