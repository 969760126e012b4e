"""Two object stores on loopback: SeaweedFS, which checks signatures, and a mock that can misbehave.

Running this file installs SeaweedFS from conda-forge, if micromamba is there to do it.
"""

import base64
import contextlib
import hashlib
import hmac
import http.client
import http.server
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path
from xml.sax.saxutils import escape

KEY_ID, SECRET = "TERCETTESTKEY", "not/a+real:secret"
READER_ID = "TERCETREADER"  # has the same secret, and may not write
SEAWEED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tercet", "seaweedfs")
WEED = SEAWEED / "bin" / "weed"


def environment(port):
    """Every variable that could lead elsewhere is set, so that only that port is ever reached."""
    return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_ENDPOINT_URL_S3": "",
            "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": "",
            "AWS_REGION": "us-east-1", "AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "",
            "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "*"}


def signature(method, path, headers, query=()):
    """Version 4. The query is pairs of a name and a value, not escaped."""
    query = urllib.parse.urlencode(sorted(query), quote_via=urllib.parse.quote)
    names = ";".join(sorted(headers))
    lines = "".join(f"{name}:{headers[name]}\n" for name in sorted(headers))
    request = "\n".join([method, path, query, lines, names, headers["x-amz-content-sha256"]])
    scope = f"{headers['x-amz-date'][:8]}/us-east-1/s3/aws4_request"
    text = "\n".join(["AWS4-HMAC-SHA256", headers["x-amz-date"], scope,
                      hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{SECRET}".encode()
    for part in *scope.split("/"), text:
        key = hmac.digest(key, part.encode(), "sha256")
    return (f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={names}, "
            f"Signature={key.hex()}")


class Seaweed(contextlib.ExitStack):
    """Has one bucket, named lake."""

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.start(stack)
            self.push(stack.pop_all())
        return self

    def start(self, stack):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tercet-s3-")))
        (folder / "keys.json").write_text(json.dumps({"identities": [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}],
             "actions": actions}
            for key, actions in ((KEY_ID, ["Admin"]), (READER_ID, ["Read", "List"]))]}))
        ports = {}
        for service in "master", "volume", "filer", "s3":
            for kind in "port", "port.grpc":
                # Bound but not listening: the server can share it, and nobody else is given it.
                holder = stack.enter_context(socket.socket())
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                holder.bind(("127.0.0.1", 0))
                ports[f"{service}.{kind}"] = holder.getsockname()[1]
            grpc_port = ports[f"{service}.port.grpc"]
            left_behind = Path(f"/tmp/seaweedfs-{service}-grpc-{grpc_port}.sock")
            stack.callback(left_behind.unlink, missing_ok=True)
        self.port = ports["s3.port"]
        self.env = environment(self.port)
        with (folder / "log").open("w") as log:
            server = subprocess.Popen(
                [WEED, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
                 "-dir=.", "-s3", "-s3.config=keys.json", "-s3.port.iceberg=0",
                 "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
                 "-master.volumeSizeLimitMB=64", "-volume.max=64", "-master.raftHashicorp",
                 *(f"-{name}={port}" for name, port in ports.items())],
                cwd=folder, env={"HOME": str(folder), "TMPDIR": str(folder)},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        stack.callback(server.wait)
        stack.callback(server.kill)
        deadline = time.monotonic() + 120
        while server.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                self.request("PUT", "/lake")
                if self.request("PUT", "/lake/ready", b"yes")[0] == 200:
                    return
            time.sleep(0.1)
        raise AssertionError(f"SeaweedFS did not start:\n{(folder / 'log').read_text()[-4000:]}")

    def request(self, method, path, body=b""):
        path = urllib.parse.quote(path)
        headers = {"host": f"127.0.0.1:{self.port}",
                   "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
                   "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())}
        headers["authorization"] = signature(method, path, headers)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            link.request(method, path, body, headers)
            answer = link.getresponse()
            return answer.status, answer.read()

    def put(self, key, content):
        body = content.encode() if isinstance(content, str) else content
        status, answer = self.request("PUT", f"/lake/{key}", body)
        assert status == 200, answer

    def get(self, key):
        status, content = self.request("GET", f"/lake/{key}")
        assert status in (200, 404), content
        return content if status == 200 else None


def refusal(status, code, **headers):
    """As Amazon's do, it repeats the key's id."""
    return status, f"<Error><Code>{code}</Code><Message>{KEY_ID}</Message></Error>", headers


def page(keys, token=None):
    return 200, "".join([
        f"<ListBucketResult><IsTruncated>{'false' if token is None else 'true'}</IsTruncated>",
        f"<NextContinuationToken>{escape(token)}</NextContinuationToken>" if token else "",
        *(f"<Contents><Key>{escape(key)}</Key></Contents>" for key in keys),
        "</ListBucketResult>"]), {}


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        self.key = urllib.parse.unquote(url.path).removeprefix("/lake").removeprefix("/")
        self.query = dict(urllib.parse.parse_qsl(url.query, keep_blank_values=True))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.first, self.last = map(int, self.headers.get("Range", "bytes=0-0")[6:].split("-"))
        self.server.requests.append((self.command, self.key, self.query))
        status, body, headers = self.server.fault(self) or self.check() or self.usual()
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Length": len(body), **headers}
        self.close_connection = headers["Content-Length"] != len(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_PUT = do_POST = do_DELETE = do_GET

    def check(self):
        """Verifies whatever checksums and signature the request has."""
        md5 = base64.b64encode(hashlib.md5(self.body).digest()).decode()
        if self.headers.get("Content-MD5", md5) != md5:
            return refusal(400, "BadDigest")
        given = self.headers["Authorization"]
        if not given:
            return None
        if self.headers["x-amz-content-sha256"] not in (
                "UNSIGNED-PAYLOAD", hashlib.sha256(self.body).hexdigest()):
            return refusal(400, "XAmzContentSHA256Mismatch")
        names = given.split("SignedHeaders=")[1].split(",")[0].split(";")
        path = urllib.parse.quote(urllib.parse.unquote(self.path.partition("?")[0]))
        wanted = signature(self.command, path, {name: self.headers[name] for name in names},
                           self.query.items())
        return None if given == wanted else refusal(403, "SignatureDoesNotMatch")

    def usual(self):
        if self.command != "GET":
            return self.write()
        objects = self.server.objects
        if not self.key:
            keys = sorted(key for key in objects if key.startswith(self.query["prefix"]))
            at = int(self.query.get("continuation-token", "0").split()[0])
            return page(keys[at:at + 3], f"{at + 3} +/=&" if at + 3 < len(keys) else None)
        content = objects.get(self.key)
        if content is None:
            return refusal(404, "NoSuchKey")
        if self.first >= len(content):
            return refusal(416, "InvalidRange")
        part = content[self.first:self.last + 1]
        return 206, part, {
            "ETag": f'"{hash(content)}"',
            "Content-Range": f"bytes {self.first}-{self.first + len(part) - 1}/{len(content)}"}

    def write(self):
        objects, parts = self.server.objects, self.server.parts
        if "uploads" in self.query:
            return 200, "<Begun><UploadId>a+b/c</UploadId></Begun>", {}
        if "partNumber" in self.query:
            parts[int(self.query["partNumber"])] = self.body
        elif self.command == "PUT":
            objects[self.key] = self.body
        elif self.command == "POST":
            objects[self.key] = b"".join(parts.pop(number) for number in sorted(parts))
            return 200, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>", {}
        else:
            parts.clear()
        return 200, "", {"ETag": '"part"'}


class Mock(http.server.ThreadingHTTPServer):
    """The bucket lake, listed three keys to a page. `fault` sees each request, and may return the
    status, body and headers to answer with."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.objects, self.parts, self.requests = {}, {}, []
        self.fault = lambda request: None
        self.env = environment(self.server_port)
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


if __name__ == "__main__" and not WEED.exists() and shutil.which("micromamba"):
    print(f"Installing SeaweedFS in {SEAWEED}", flush=True)
    subprocess.run(["micromamba", "create", "-yq", "-p", SEAWEED, "--override-channels", "-c",
                    "conda-forge", "seaweedfs"], check=True)
