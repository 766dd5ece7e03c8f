"""Files from a web server on this machine."""

import base64
import hashlib
import itertools
import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from conftest import load, numbered
from lib.rig import BIN


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.server.sent += len(body)
        if len(body) > 1000 and self.server.cuts > 0:
            self.server.cuts -= 1
            body, self.close_connection = body[:999], True
        self.wfile.write(body)

    def do_GET(self):
        web = self.server
        web.before(self)
        if web.login and self.headers["Authorization"] != "Basic " + base64.b64encode(web.login).decode():
            return self.answer(401)
        if web.failures > 0:
            web.failures -= 1
            return self.answer(503, b"busy")
        if self.path == "/moved":
            return self.answer(302, b"elsewhere", Location="/a")
        if self.path not in web.files:
            return self.answer(404, b"id\n1\n")
        body = web.files[self.path]
        tag = f'"{hashlib.md5(body).hexdigest()}"'
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if not wanted or not web.has_ranges:
            return self.answer(200, body, ETag=tag)
        first, last = int(wanted[1]), min(int(wanted[2]), len(body) - 1)
        if first > last:
            return self.answer(416, Content_Range=f"bytes */{len(body)}")
        self.answer(206, body[first:last + 1], ETag=tag, Content_Range=f"bytes {first}-{last}/{len(body)}")


class Web(ThreadingHTTPServer):
    has_ranges, login, failures, cuts, sent = True, None, 0, 0, 0

    def before(self, request):
        pass

    def handle_error(self, *_):
        """A client hangs up once it has seen enough."""


@pytest.fixture
def web(job):
    job.environment["no_proxy"] = "*"
    job.sql("CREATE TABLE t (id int, pad text)")
    with Web(("127.0.0.1", 0), Handler) as server:
        server.files, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_file_loads_through_redirects_failures_and_cut_answers(job, web, has_ranges):
    web.files = {"/a": numbered(1, 5000).encode(), "/empty": b""}
    web.has_ranges, web.failures, web.cuts = has_ranges, 2, 3
    job.convoy("load", web.url + "/moved", web.url + "/empty", "t")
    job.assert_each_once(5000)
    assert web.cuts == 0
    job.convoy("load", web.url + "/absent", "t", code=12).says("/absent: it is not there (HTTP 404)")
    job.convoy("export", "t", web.url + "/out.csv", code=8).says("not write")


def test_a_change_during_the_load_is_noticed(job, web):
    web.files["/a"] = numbered(1, 5000).encode()

    def change(request):
        if request.headers["Range"].startswith("bytes=8388608"):
            web.files["/a"] = web.files["/a"].replace(b"7", b"8")
    web.before = change
    job.script(load(file=web.url + "/a"))
    job.run(code=12).says("changed while it was being read")
    assert job.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_change_at_any_request_is_noticed_or_comes_too_late_to_matter(job, web, has_ranges):
    web.has_ranges, outcomes = has_ranges, set()
    for last_good in range(1, 12):
        web.files["/a"], requests = b"1|a\n2|b\n", itertools.count()
        web.before = lambda _: next(requests) == last_good and web.files.update({"/a": b"3|c\n"})
        job.sql("TRUNCATE t")
        run = job.start("load", web.url + "/a", "t", command="convoy")
        outcomes.add((run.process.wait(60), "changed while" in run.out, job.value("SELECT sum(id) FROM t")))
    assert (12, True, None) in outcomes and outcomes <= {(12, True, None), (0, False, 3)}


def test_a_key_in_the_place_of_a_name_is_a_secret_too(job, web):
    web.login, web.files = b"k3yk3y:", {"/a": b"1,a\n2,b\nx,c\n"}
    url = web.url.replace("//", "//k3yk3y:@") + "/a"
    assert "k3y" not in job.convoy("load", url, "t", "--max-errors", "0", "--header", "no", code=12).says("//********@").out
    assert "k3y" not in job.command("tdload", "-f", url, "-t", "t", "night").out
    assert job.value("SELECT count(*) FROM t") == 2


@pytest.mark.parametrize("page, code", [("1", 0), ("3", 12)])
def test_logins_and_queries_are_sent_and_never_shown(job, web, page, code):
    web.login, web.files = b"ann:hunter22", {"/a?sig=s3cr3t1": b"1|a\n", "/a?sig=s3cr3t2": b"2|b\n"}
    first, second = (web.url.replace("//", "//ann:hunter22@") + "/a?sig=s3cr3t" + end for end in [page, "2"])
    job.script(load(file=first))
    job.run(code=code)
    job.convoy("load", first, second, "t", "--verbose", "--report", "report.json", code=code)
    assert job.value("SELECT sum(id) FROM t") == (4 if code == 0 else None)
    job.convoy("load", second, "new", "--create", "--header", "no", "--skip", "x", code=8)
    for path in job.folder.rglob("*"):
        assert path.name == "job.tpt" or not path.is_file() or not re.search(b"hunter22|s3cr3t", path.read_bytes()), path


@pytest.mark.skipif(not (BIN / "convoy-arrow").exists(), reason="needs Apache Arrow")
def test_only_the_wanted_ranges_of_a_parquet_file_are_fetched(job, web):
    job.convoy("export", """SELECT (SELECT string_agg(md5(id || '-' || n), '') FROM generate_series(1, 60) n) AS junk, id
        FROM generate_series(1, 20000) id""", "a.parquet")
    job.convoy("export", "SELECT 20001 AS id, 'x' AS pad", "a.xlsx")
    web.files = {"/a": job.read("a.parquet"), "/book": job.read("a.xlsx")}
    job.convoy("load", web.url + "/a", "t", "--ignore", "junk")
    assert web.sent < len(web.files["/a"]) / 2
    job.convoy("load", web.url + "/book", "t")
    job.assert_each_once(20001)


def test_https_needs_a_certificate_that_is_trusted(job, web):
    job.output("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "certificate",
               "-subj", "/CN=here", "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(job.folder / "certificate", job.folder / "key")
    web.get_request = lambda: (context.wrap_socket(web.socket.accept()[0], server_side=True), None)
    web.files["/a"] = b"1|a\n"
    url = web.url.replace("http", "https") + "/a"
    job.environment.pop("SSL_CERT_FILE", None)
    job.convoy("load", url, "t", code=12).says("certificate")
    job.environment["SSL_CERT_FILE"] = str(job.folder / "certificate")
    job.convoy("load", url, "t")
    job.assert_each_once(1)
