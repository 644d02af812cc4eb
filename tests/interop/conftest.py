"""A throwaway repository holding the example catalog, and servers on loopback."""

import contextlib
import functools
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import types
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ["INTEROP_TOOLS"])
BINARY = os.environ["SKILLKILN_BIN"]
OFFLINE = ("DISABLE_TELEMETRY", "DO_NOT_TRACK", "PI_OFFLINE", "PI_SKIP_VERSION_CHECK", "AWS_EC2_METADATA_DISABLED")


class Repo:
    def __init__(self, folder):
        self.path = folder / "repo"
        self.home = folder / "home"
        self.home.mkdir()
        self.env = {name: os.environ[name] for name in ("PATH", *OFFLINE)}
        self.env |= {"HOME": str(self.home), "GIT_CONFIG_NOSYSTEM": "1"}
        shutil.copytree(PROJECT / "catalog", self.path / "catalog")
        (self.path / ".gitignore").write_text("/*\n!/catalog\n")
        self.sh("git", "init", "-q", "-b", "main")
        self.commit()

    def sh(self, *command, code=0, cwd=None, **env):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.path,
            env=self.env | {name: str(value) for name, value in env.items()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout if code == 0 else done.stderr

    def kiln(self, *arguments, **options):
        return self.sh(BINARY, *arguments, **options)

    def load(self, *arguments, **options):
        return json.loads(self.kiln("load", *arguments, **options))

    def commit(self):
        self.sh("git", "add", "-A")
        self.sh("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "change")
        return self.sh("git", "rev-parse", "HEAD").strip()

    def append(self, path, text):
        with (self.path / "catalog" / path).open("a") as file:
            file.write(text)
        return self.commit()

    @contextlib.contextmanager
    def serving(self, port, *command):
        """Runs a server until the block ends, once its port answers."""
        process = subprocess.Popen([str(word) for word in command], cwd=self.path, env=self.env)
        try:
            for _ in range(600):
                assert process.poll() is None, "the server exited"
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait(30)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def documented(page, language):
    """The first code block in a language, so that what the docs show is what is tested."""
    return (PROJECT / "docs" / page).read_text().split(f"```{language}\n")[1].split("```")[0]


@contextlib.contextmanager
def handling(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def hosted(repo):
    """The URL of the built example on a plain static host."""
    repo.kiln("build", "--channel", "stable")
    with handling(functools.partial(http.server.SimpleHTTPRequestHandler, directory=repo.path / "dist")) as url:
        yield url


@pytest.fixture
def shop(repo):
    """The built example, the flags that forward its order tools to a real MCP server, and the calls that arrive."""
    repo.kiln("build", "--channel", "stable")
    port, log = free_port(), repo.home / "calls"
    log.touch()
    with repo.serving(port, sys.executable, PROJECT / "tests/interop/upstream.py", port, log) as url:
        yield types.SimpleNamespace(
            flags=["--upstream", f"orders={url}/mcp"],
            calls=lambda: [json.loads(line) for line in log.read_text().splitlines()],
        )
