"""Writes the generated sources, or with --check fails if they are not what it would write.

    python tools/generate.py sync
    go run ../../internal/api/printspec | python tools/generate.py types

Both need ruff. `types` also needs Node.js, and `npm ci` in tools/types.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ruff import find_ruff_bin

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "durafs"

# Each side has its own version of these.
BY_HAND = {"__init__.py", "runtime.py", "files.py"}

TO_SYNC = [
    (r"\basync (def|for|with)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\bruntime\.Opening\[(\w+)\]", r"\1"),
    (r"\bruntime\.Opening\(", "("),
    (r"\bAsyncByteStream\b", "SyncByteStream"),
    (r"\bAsync(?=[A-Z])", ""),
    (r"\b__a(enter|exit|iter)__\b", r"__\1__"),
    (r"\ba(close|closing|read|next|iter_raw)\b", r"\1"),
]


def tidy(source: str, path: Path) -> str:
    for command in (["check", "--select=I,F401", "--fix"], ["format"]):
        ruff = [find_ruff_bin(), *command, "--quiet", "--no-cache", "--stdin-filename", str(path)]
        source = subprocess.check_output(ruff, input=source, cwd=ROOT, encoding="utf-8")
    return source


def sync_sources() -> Iterator[tuple[Path, str]]:
    for original in sorted((PACKAGE / "_async").glob("*.py")):
        if original.name in BY_HAND:
            continue
        source = original.read_text(encoding="utf-8")
        for pattern, replacement in TO_SYNC:
            source = re.sub(pattern, replacement, source)
        heading = f"# Generated from _async/{original.name} by tools/generate.py: do not edit.\n"
        yield PACKAGE / "_sync" / original.name, heading + source


def type_sources() -> Iterator[tuple[Path, str]]:
    generator = ROOT / "tools" / "types" / "generate.mjs"
    yield PACKAGE / "types.py", subprocess.check_output(["node", str(generator)], encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["sync", "types"])
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()
    for path, source in sync_sources() if args.what == "sync" else type_sources():
        wanted = tidy(source, path)
        if not args.check:
            path.write_text(wanted, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != wanted:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. To write it again:\n\n{__doc__}")


if __name__ == "__main__":
    main()
