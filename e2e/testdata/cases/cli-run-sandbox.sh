mkdir -p app ~/.ssh ~/.aws ~/.config/gh ~/bin ~/notes ~/.claude/commands ~/.cache/tool; cd app
echo key > ~/.ssh/id; echo key > ~/.aws/credentials; echo key > ~/.config/gh/hosts.yml; echo plain > ~/.config/tool
printf 'registry=https://example.com/\r\n//example.com/:_authToken=secret\r\n' > ~/.npmrc
printf '#!/bin/sh\necho my tool\n' > ~/bin/mytool; chmod +x ~/bin/mytool; PATH=~/bin:$PATH
echo '{}' > ~/.claude/settings.json; echo host > ~/.cache/tool/entry
try() { durafs run -q --as a "${@:2}" -- sh -c "$1" 2>/dev/null || echo refused; }

echo "-- tools and the environment"
MINE=kept DURAFS_TOKEN=secret try 'mytool; cat ~/.config/tool; echo "$MINE $DURAFS_TOKEN."; tr -d "\r" < ~/.npmrc | grep .'
echo "-- hidden and read-only"
for line in 'cat ~/.ssh/id' 'cat ~/.aws/credentials' 'cat ~/.config/gh/hosts.yml' 'ls "$DURAFS_HOME"/*.db' 'mkdir "$DURAFS_HOME/.daemon"' \
  'echo x > ~/notes/n' 'echo x >> ~/bin/mytool'; do try "$line"; done
echo "-- opened"
try 'cat ~/.aws/credentials; echo x > ~/.aws/credentials' --allow-read ~/.aws
try 'cat ~/.ssh/id' --allow-read ~
try 'echo note > ~/notes/n' --allow-write ~/notes; cat ~/notes/n
for flag in "--allow-write=$HOME" --allow-write=. "--allow-read=$DURAFS_HOME" --allow-read=missing; do
  durafs run "$flag" -- true 2>&1 | sed "s|${HOME%/*}||g"
done

echo "-- a socket of the host"
python3 -c 'import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(9); print("listening", flush=True); time.sleep(120)' ~/notes/socket > ../log & server=$!
until [ -s ../log ]; do sleep 0.05; done
dial='/usr/bin/python3 -c "import os, socket; socket.socket(socket.AF_UNIX).connect(os.path.expanduser(\"~/notes/socket\"))" && echo reached'
try "$dial"; try "$dial" --allow-write ~/notes; try "$dial" --allow-read ~/notes/socket
kill $server

echo "-- an agent's folder"
try 'echo login > ~/.claude/.credentials.json; echo hook > ~/.claude/settings.json; echo first > ~/.codex/auth.json; echo x > ~/.claude/commands/x'
cat ~/.claude/.credentials.json ~/.claude/settings.json; ls -d ~/.codex 2>/dev/null
try 'cat ~/.claude/settings.json ~/.codex/auth.json'
echo "-- caches"
mkdir ~/.cache/huggingface; echo key > ~/.cache/huggingface/token; try 'cat ~/.cache/huggingface/token'
try 'echo run > ~/.cache/tool/entry && echo fetched > ~/.npm/entry'
durafs run -q -- sh -c 'cat ~/.cache/tool/entry ~/.npm/entry'; cat ~/.cache/tool/entry
(mkdir ../other; cd ../other; try 'cat ~/.npm/entry')

echo "-- the config file"
printf '\xef\xbb\xbf[Run]\r\n\r\nallow_read = ["~/.aws"]\r\n' > .durafs.toml
durafs run -- true 2>&1 | sed "s|${HOME%/*}||g"
try 'cat ~/.aws/credentials' --accept-config; try 'cat ~/.aws/credentials'
printf '[run]\nallow_read = ["~/.aws", "~/.ssh"]\n' > .durafs.toml; try 'cat ~/.ssh/id'
printf '[run]\nallow_reed = []\n' > .durafs.toml; durafs run -- true 2>&1 | sed "s|${HOME%/*}||g"
echo "-- folders that are refused"
for folder in ~ /; do (cd $folder; durafs run -- true 2>&1 | grep -c "cd into a project's folder"); done
