"""A running `tercet explore` or `tercet serve --http`, and a client for it."""

import http.client
import json
import re
import subprocess
import tempfile
import time
import urllib.parse

import support


def wait_for(condition, seconds=60):
    """Polls what offers no event. Gives the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.01)
    return value


class Server:
    """Leaving it checks that it stops cleanly."""

    def __init__(self, *arguments, cwd=None, stdin=subprocess.DEVNULL, wrapper=()):
        self.output = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen([*wrapper, support.TERCET, *map(str, arguments)], cwd=cwd,
                                        stdin=stdin, stdout=self.output, stderr=self.output)
        wait_for(lambda: self.process.poll() is not None or self.address(), 600)
        assert self.address(), self.said()
        self.url, self.port = self.address()[0], int(self.address()[1])

    def said(self):
        with open(self.output.name) as file:
            return file.read()

    def address(self):
        return re.search(r"https?://\S+:(\d+)/", self.said())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self.output.closed:
            return
        self.process.terminate()
        try:
            assert self.process.wait(60) == 0, self.said()
        finally:
            self.process.kill()
            self.output.close()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, path, body=None, headers=None):
        """The response, with its `text` read."""
        connection = self.connect()
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body,
                               headers or {})
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def post(self, sql, headers=None, **parameters):
        return self.request("POST", f"/v1/query?{urllib.parse.urlencode(parameters)}", sql, headers)

    def rows(self, sql):
        """Of the last result."""
        response = self.post(sql)
        assert response.status == 200, response.text
        results = json.loads(response.text)["results"]
        return results[-1]["rows"] if results else None

    def metric(self, name):
        lines = self.request("GET", "/metrics").text.splitlines()
        return float(dict(line.rsplit(" ", 1) for line in lines)[f"tercet_{name}"])
