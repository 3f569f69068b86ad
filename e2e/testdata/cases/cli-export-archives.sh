# Real tar and unzip read what export writes, and find what was imported.
mkdir -p src/top/empty "src/top/$(printf 'long%.0s' {1..50})"
cd src/top
echo text > 'é a.txt'; echo odd > $'bad\xff\nname'; cp 'é a.txt' long*/
printf '#!/bin/sh\n' > run; chmod 755 run; ln run hard; ln -s run soft
truncate -s 2M sparse; echo middle >> sparse; truncate -s 3M sparse
touch -d '2020-02-03 04:05:06' run
cd ../..
durafs import ws src >/dev/null
for format in tar tar.gz; do
  mkdir "$format"
  durafs export ws - --from top --format "$format" > archive
  tar -xf archive -C "$format" --warning=no-unknown-keyword
  diff -r --no-dereference src/top "$format" && stat -c '%a %h %y' "$format/run"
done
durafs import back archive >/dev/null; durafs fs cat back soft
durafs export ws out.zip --from top --format zip
unzip -q -^ out.zip -d zip
diff -r --no-dereference src/top zip && stat -c '%a %h %y' zip/hard
durafs export ws out.zip --format zip 2>&1
durafs export ws none.zip --from nowhere --format zip 2>&1; ls -A | xargs
api GET 'ws/export?path=top&format=zip' -D - -o /dev/null | tr -d '\r' | grep -iE '^content-(type|disp)'
api GET 'ws/export?format=rar' | jq -r .message
