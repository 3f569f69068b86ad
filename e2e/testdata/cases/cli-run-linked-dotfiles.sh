# An agent's folder is writable, so a symlink in it can be replaced.
mkdir -p app ~/.claude ~/dots; cd app; echo mine > ~/dots/notes.md; ln -s ../dots/notes.md ~/.claude/CLAUDE.md
durafs run -q -- sed -i s/mine/planted/ ~/.claude/CLAUDE.md 2>&1 | sed "s|$HOME|~|g"
readlink ~/.claude/CLAUDE.md; cat ~/.claude/CLAUDE.md ~/.claude/CLAUDE.md~durafs
