"""The app as its user starts it: a process of its own, on a free port of 127.0.0.1."""

import http.client
import io
import subprocess
import sys
import time
from urllib.parse import urlencode, urlsplit

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart


class RunningApp:
    def __init__(self, folder, program=(sys.executable, "-m", "sheetfit")):
        self.folder = folder
        command = [*program, "app", folder, "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        self.address = self.process.stdout.readline().strip()
        parts = urlsplit(self.address)
        self.port, self.root = parts.port, parts.path

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def request(self, method, path, body=None, headers=()):
        """The response, with its `body`. A path that has no leading / is under the secret."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        whole = path if path.startswith("/") else self.root + path
        connection.request(method, whole, body, dict(headers))
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def text(self, path, **headers):
        response = self.request("GET", path, headers=headers)
        assert response.status == 200, response.body
        return response.body.decode()

    def post(self, path, fields=(), **headers):
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return self.request("POST", path, urlencode(fields), headers)

    def upload(self, path, files, **headers):
        """Post files, given as bytes by name."""
        parts = [("files", FileStorage(io.BytesIO(data), name)) for name, data in files.items()]
        boundary, body = encode_multipart(MultiDict(parts))
        headers["Content-Type"] = f'multipart/form-data; boundary="{boundary}"'
        return self.request("POST", path, body, headers)

    def wait_for_marks(self, name):
        while self.text(f"classes/{name}/progress").strip() != "{}":
            time.sleep(0.05)
