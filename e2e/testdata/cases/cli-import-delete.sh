mkdir -p src/a src/b; touch src/a/1 src/a/2 src/b/3; durafs import ws src in >/dev/null; echo kept | durafs fs put ws beside
rm -r src/a/2 src/b
durafs import ws src in >/dev/null; durafs export ws one >/dev/null; find one -type f | sort
durafs import ws src in --delete | tail -1; durafs export ws two >/dev/null; find two -type f | sort
durafs undo ws >/dev/null; durafs fs cat ws in/b/3 && echo back
