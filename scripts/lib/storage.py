"""A throw-away S3 server on loopback, which checks signatures, and a proxy that can misbehave."""

import http.client
import http.server
import json
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import botocore.config  # type: ignore[import]
import botocore.exceptions  # type: ignore[import]
import botocore.handlers  # type: ignore[import]
import botocore.session  # type: ignore[import]

from .rig import ROOT, free_port, wait_until

WEED = shutil.which("weed") or shutil.which(f"{ROOT}/build/seaweedfs/bin/weed")
KEY_ID, SECRET = "loader", "s3/cr+et0"
NEXT_KEY_ID, NEXT_SECRET = "renewed", "n3xt/s3cret"


class Storage:
    """SeaweedFS. `client` is Amazon's own, to see what is really there."""

    def __enter__(self) -> "Storage":
        self.folder = Path(tempfile.mkdtemp(prefix="convoy-s3."))
        (self.folder / "users.json").write_text(json.dumps({"identities": [
            {"name": "loader", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}, {"accessKey": NEXT_KEY_ID, "secretKey": NEXT_SECRET}],
             "actions": ["Admin", "Read", "List", "Write"]}]}))
        ports = {f"-{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")}
        self.port = ports["-s3.port"]
        self.process = subprocess.Popen(
            [WEED or "weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=256",
             "-volume.max=99", "-volume.minFreeSpace=0", "-s3", "-s3.config=users.json", "-s3.port.iceberg=0", *(f"{flag}={port}" for flag, port in ports.items())],
            cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.client: Any = botocore.session.Session().create_client(
            "s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{self.port}", aws_access_key_id=KEY_ID, aws_secret_access_key=SECRET,
            config=botocore.config.Config(proxies={}, retries={"max_attempts": 0}))
        # With that header, an empty object leaves its connection stuck.
        self.client.meta.events.unregister("before-call.s3", botocore.handlers.add_expect_header)
        wait_until(self._takes_objects, 90)
        return self

    def _takes_objects(self) -> bool:
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="data")
            self.put("ready", b"yes")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False
        return True

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def put(self, key: str, content: bytes) -> None:
        self.client.put_object(Bucket="data", Key=key, Body=content)

    def get(self, key: str) -> bytes:
        return bytes(self.client.get_object(Bucket="data", Key=key)["Body"].read())


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on, unless `intercept` answers one: with a status, with 0 for hanging up, or
    with the code of an S3 error. `alter` may change the headers and the body of the real answer."""

    def __init__(self, storage: Storage) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.storage = storage
        self.requests: list[str] = []
        self.intercept: Callable[[str], int | str | None] = lambda _: None
        self.alter: Callable[[str, dict[str, str], bytes], bytes] = lambda request, headers, content: content
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Proxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        signer = self.headers.get("Authorization", "").partition("Credential=")[2].partition("/")[0]
        request = f"{self.command} {self.path} {self.headers.get('Range', '')} by {signer} {self.headers.get('x-amz-security-token', '')}"
        self.server.requests.append(request)
        status, headers, content = self.server.intercept(request), {"Content-Length": "0"}, b""
        if status == 0:
            self.close_connection = True
            return
        if isinstance(status, str):
            content = f"<Error><Code>{status}</Code></Error>".encode()
            status, headers = 400, {"Content-Length": str(len(content))}
        if status is None:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.storage.port)
            connection.request(self.command, self.path, body, {name: value for name, value in self.headers.items() if name != "Expect"})
            answer = connection.getresponse()
            status, content = answer.status, answer.read()
            headers = {"Content-Length": str(len(content))} | {
                name: answer.headers[name] for name in ("ETag", "Content-Length", "Content-Range") if name in answer.headers}
            connection.close()
            content = self.server.alter(request, headers, content)
        self.close_connection = "Content-Length" not in headers
        self.send_response(status)
        for name, value in (headers | ({"Connection": "close"} if self.close_connection else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, format: str, *args: Any) -> None:
        pass
