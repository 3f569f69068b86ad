"""The wheel, and the generated sources."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def python(*arguments, **options):
    return subprocess.check_output([sys.executable, *arguments], text=True, **options)


def test_the_installed_wheel_runs_the_readme(daemon, tmp_path):
    site = tmp_path / "site"
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    offline = ["--no-index", "--no-deps", "--disable-pip-version-check"]
    python("-m", "pip", "install", "--quiet", "--no-compile", *offline, "--target", site, *tmp_path.glob("*.whl"))
    assert (site / "durafs/py.typed").exists()

    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S | re.M)
    script = "\n".join([*examples, "print(durafs.__file__)"])
    environment = {"PYTHONPATH": str(site), "DURAFS_HOME": str(daemon.home), "SERVER_URL": daemon.url}
    printed = python("-c", script, cwd=tmp_path, env=os.environ | environment).splitlines()
    assert printed == [*re.findall(r"print\(.*\)  # (.*)", script), str(site / "durafs/__init__.py")]


def test_the_sync_client_is_generated_from_the_async_one():
    python(ROOT / "tools/generate.py", "sync", "--check")


def test_the_types_are_generated_from_the_openapi_file():
    if "DURAFS_OPENAPI" not in os.environ:
        pytest.skip("go test ./e2e -run TestPythonClient gives it the OpenAPI file and the generator")
    with open(os.environ["DURAFS_OPENAPI"], "rb") as spec:
        python(ROOT / "tools/generate.py", "types", "--check", stdin=spec)
