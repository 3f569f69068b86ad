"""Starting and ending daemons."""

import json
import os
import re
import signal
import socket
import subprocess
import time

PATIENCE = 120


def eventually(find):
    """Returns the first true value that `find` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def command(home, *arguments):
    return subprocess.check_output(["durafs", *arguments], env=os.environ | {"DURAFS_HOME": str(home)}, text=True)


def status(home):
    return json.loads(command(home, "status", "--json"))


def kill(home):
    """Sends SIGKILL to the daemon of a home, and waits until its socket refuses."""
    running = status(home)
    os.kill(running["pid"], signal.SIGKILL)
    eventually(lambda: not listens(running["socket"]))


def listens(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


class Daemon:
    """A `durafs serve` on a loopback port, with a token that may do everything."""

    def __init__(self, folder):
        self.home, log = folder / "home", folder / "serve.log"
        rights = ["--scope", "write,exec,history,admin", "--backend", "shell,js"]
        self.token = json.loads(command(self.home, "token", "create", "*", "--json", *rights))["secret"]
        with log.open("w") as output:
            environment = os.environ | {"DURAFS_HOME": str(self.home)}
            self._process = subprocess.Popen(
                ["durafs", "serve", "--listen", "127.0.0.1:0"], env=environment, stderr=output
            )

        def logged(pattern):
            assert self._process.poll() is None, log.read_text()
            return re.search(pattern, log.read_text())

        self.port = int(eventually(lambda: logged(r"http://127.0.0.1:(\d+)\D"))[1])
        eventually(lambda: logged("msg=serving"))
        self.url = f"http://127.0.0.1:{self.port}"
        self.socket = status(self.home)["socket"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGINT)
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()
