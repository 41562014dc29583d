"""Package indexes on loopback, and the real tools of projects."""

import base64
import hashlib
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.downloads import fetched
from tests.support.wheels import Index

# PDM does not work with the next major version of its HTTP cache, though it admits that.
TOOLS = {"poetry": ["poetry==2.5.4"], "pdm": ["pdm==2.29.4", "hishel<2"], "pipenv": ["pipenv==2026.20.3"]}


class Server:
    """Serves each directory of wheels as an index. It is the HTTPS proxy too, so that no request reaches PyPI."""

    def __init__(self, directory):
        self.directory = directory
        self.requests = []
        self.status = None  # answers every request
        self.login = None  # `user:password`, which the private index then asks for
        self.private, self.public = Index(directory / "private"), Index(directory / "public")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, name, login=""):
        return f"http://{login and login + '@'}{self.host}/{name}/simple"

    def heard_in_public(self, package):
        """PyPI's requests are encrypted, so any of them counts."""
        return [path for path in self.requests if f"/public/simple/{package}/" in path or path.endswith(":443")]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_CONNECT(self):
        self.server.owner.requests.append(self.path)
        self.send_error(502)

    def do_GET(self):
        owner = self.server.owner
        owner.requests.append(self.path)
        parts = unquote(self.path.partition("?")[0]).strip("/").split("/")
        index = next((part for part in parts if (owner.directory / part).is_dir()), "none")
        expected = owner.login and "Basic " + base64.b64encode(owner.login.encode()).decode()
        if owner.status or (index == "private" and expected and self.headers["Authorization"] != expected):
            self.send_error(owner.status or 401)
            return
        is_page = "simple" in parts
        files = sorted((owner.directory / index).glob(parts[-1].replace("-", "_") + "-*" if is_page else parts[-1]))
        if not files:
            self.send_error(404)
            return
        body = "".join(_link(index, file) for file in files).encode() if is_page else files[0].read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if is_page else "application/zip")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


def _link(index, file):
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    uploaded = datetime.fromtimestamp(int(file.stat().st_mtime), UTC).isoformat()
    return f'<a href="/{index}/{file.name}#sha256={digest}" data-upload-time="{uploaded}">{file.name}</a>'


def project_tool(name):
    """A directory for the PATH that has the real Poetry, PDM or Pipenv. Call it while PyPI can still be reached."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *TOOLS[name]]
    packages = fetched(
        f"{TOOLS[name][0]}-py3{sys.version_info.minor}", lambda directory: [*pip, f"--target={directory}"]
    )
    launcher = f"import runpy, sys; sys.path[0] = {str(packages)!r}; runpy.run_module({name!r}, run_name='__main__')"
    directory = packages.parent / f"{packages.name}-{hashlib.sha256(sys.executable.encode()).hexdigest()[:8]}"
    directory.mkdir(exist_ok=True)
    script = directory / f"{name}.{os.getpid()}"
    script.write_text(f'#!/bin/sh\nexec "{os.path.realpath(sys.executable)}" -S -c "{launcher}" "$@"\n')
    script.chmod(0o755)
    script.replace(directory / name)
    return directory


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
