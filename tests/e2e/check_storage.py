"""Object storage. The name keeps it out of the parallel run, so that one server serves all."""

import gzip
import io
import json
import lzma
import os
import subprocess
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import export, load, numbered
from lib.rig import BIN, wait_until
from lib.storage import KEY_ID, NEXT_KEY_ID, NEXT_SECRET, SECRET, WEED, Proxy, Storage
from test_archives import tar_of

pytestmark = pytest.mark.skipif(WEED is None, reason="SeaweedFS's weed is not installed")
ROWS = 20_000  # Of `numbered`: ten ranges, or three pieces of an upload.


@pytest.fixture(scope="session")
def storage():
    with Storage() as started:
        started.put("big.txt", numbered(1, ROWS).encode())
        yield started


@pytest.fixture
def proxy(job, storage):
    with Proxy(storage) as started:
        job.environment = {name: value for name, value in job.environment.items() if "AWS" not in name and "proxy" not in name.lower()} | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{started.server_port}", "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
        job.sql("CREATE TABLE t (id int, v text)")
        yield started
        started.shutdown()


def module(options):
    return f"AccessModuleName = 'libs3axsmod.so', AccessModuleInitStr = 'S3Bucket=data {options}'"


def export_job(job, attributes, query="SELECT * FROM t ORDER BY id"):
    job.script(f"APPLY TO OPERATOR ($FILE_WRITER ATTR (Format = 'Delimited', {attributes})) {export(query)};")


def uploads(storage):
    return storage.client.list_multipart_uploads(Bucket="data").get("Uploads", [])


def test_one_line_commands_go_both_ways_with_any_key(job, storage, proxy):
    job.sql("INSERT INTO t VALUES (1, 'é,\"'), (2, NULL)")
    for key in ["a b/é+&=%41#.csv", "compressed.csv.gz", "compressed.csv.zip"]:
        job.convoy("export", "t", f"s3://data/{key}")
        job.sql("DROP TABLE IF EXISTS u; CREATE TABLE u (LIKE t)")
        job.convoy("load", f"s3://data/{key}", "u")
        assert job.sql("TABLE u") == job.sql("TABLE t")
    assert storage.get("a b/é+&=%41#.csv") == gzip.decompress(storage.get("compressed.csv.gz")) == 'id,v\n1,"é,"""\n2,\n'.encode()
    assert len(zipfile.ZipFile(io.BytesIO(storage.get("compressed.csv.zip"))).namelist()) == 1


@pytest.mark.parametrize("ending", ["xlsx", *["parquet", "arrows"] * (BIN / "convoy-arrow").exists()])
def test_files_with_typed_values_go_both_ways(job, storage, proxy, ending):
    job.sql("INSERT INTO t VALUES (1, 'é'), (2, NULL); CREATE TABLE u (LIKE t)")
    job.convoy("export", "t", f"s3://data/lake/part=1/a.{ending}")
    job.convoy("load", f"s3://data/lake/**/*.{ending}", "u")
    assert job.sql("TABLE u") == job.sql("TABLE t")


def test_a_large_object_is_read_by_ranges_at_once_and_written_in_pieces(job, storage, proxy):
    meeting = threading.Barrier(3, timeout=20)
    proxy.intercept = lambda request: None if not any(f"={n << 22}-" in request for n in (1, 2, 3)) or meeting.wait() >= 0 else 500
    job.script(load(file="s3://data/big.txt"))
    job.run()
    job.assert_each_once(ROWS)
    assert sum("bytes=" in request for request in proxy.requests) == 11
    export_job(job, "FileName = 's3://data/copy.txt'")
    job.run()
    assert storage.get("copy.txt") == numbered(1, ROWS).encode() and sum("partNumber" in request for request in proxy.requests) == 3


def test_a_listing_of_several_pages(job, storage, proxy):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: storage.put(f"many/{n:04}.{'txt' if n % 50 == 0 else 'other'}", f"{n // 50}|x\n".encode()), range(1, 1101)))
    job.script(load(file="s3://data/many/*.txt"))
    job.run()
    job.assert_each_once(22)
    assert any("continuation-token" in request for request in proxy.requests)


def test_two_stars_stand_for_any_depth_of_a_key(job, storage, proxy):
    for key, number in {"deep/a.txt": 1, "deep/a/b/c.txt": 2, "deep/.hidden/d.txt": 8, "deeper/e.txt": 9}.items():
        storage.put(key, f"{number}|x\n".encode())
    for pattern in ["deep/**/*.txt", "deep/**"]:
        job.convoy("load", f"s3://data/{pattern}", "t", "--header", "no")
        job.script(load("$INSERTER", file=f"s3://data/{pattern}"))
        job.run()
        assert sorted(job.sql("DELETE FROM t RETURNING id")) == [(1,), (1,), (2,), (2,)]


def test_an_archive_in_storage_must_have_one_member(job, storage, proxy):
    for key, members in {"one": {"a": "id,v\n1,x\n"}, "two": {"a": "id,v\n8,x\n", "b": "id,v\n9,x\n"}}.items():
        storage.put(key, lzma.compress(tar_of(members)))
    job.convoy("load", "s3://data/one", "t")
    job.convoy("load", "s3://data/two", "t", code=12).says("s3://data/two: the archive has 2 members")
    job.assert_each_once(1)


def test_teradatas_module_with_its_parts_and_its_own_credentials(job, storage, proxy):
    endpoint = job.environment.pop("AWS_ENDPOINT_URL")
    job.environment["AWS_SECRET_ACCESS_KEY"] = "wrong"
    options = f"S3Prefix=night/ S3AltURI={endpoint} S3AccessID={KEY_ID} S3AccessKey={SECRET} S3Object="
    for number, part in enumerate([b"1|a\n2|", b"", b"b\n3|c\n"]):
        storage.put(f"night/old/F{number:06}", part)
    job.script(load(reader=module(options + "old")))
    outputs = [job.run().out]
    assert job.texts("TABLE t") == ["(1,a)", "(2,b)", "(3,c)"]
    export_job(job, module(options + "old"))
    outputs.append(job.run(code=12).says("F000001 is left from an earlier export").out)
    export_job(job, module(options + "new"))
    job.run("second")
    export_job(job, module(options + "x.csv S3SinglePartFile=True S3MaxObjectSize=8"))
    job.run("third")
    assert [storage.get(f"night/{key}") for key in ("new/F000000", "x-001.csv", "x-002.csv")] == [b"1|a\n2|b\n3|c\n", b"1|a\n2|b\n", b"3|c\n"]
    export_job(job, module(options + "x S3Colour=red"))
    outputs.append(job.run("fourth", code=8).says("S3Colour").out)
    kept = [path.read_bytes() for path in (job.folder / "home").rglob("*") if path.is_file()]
    assert SECRET not in "".join(outputs) and not any(SECRET.encode() in content for content in kept)


def test_credentials_come_from_a_profile_and_wrong_ones_fail_at_once(job, storage, proxy):
    storage.put("small.csv", b"id,v\n1,a\n")
    job.environment["AWS_SECRET_ACCESS_KEY"] = "wrong"
    job.convoy("load", "s3://data/small.csv", "t", code=12).says("access is denied")
    assert len(proxy.requests) == 1
    del job.environment["AWS_ACCESS_KEY_ID"]
    job.convoy("load", "s3://data/small.csv", "t", code=12).says("no credentials were found")
    os.mkdir(job.folder / ".aws")
    job.write(".aws/credentials", f"; keys\n[default]\naws_access_key_id = no\n[night.job]\naws_access_key_id = {KEY_ID}\r\naws_secret_access_key={SECRET}\n")
    endpoint = job.environment["AWS_ENDPOINT_URL"]
    job.environment["AWS_PROFILE"] = "night"
    job.convoy("load", "s3://data/small.csv", "t", code=8).says("profile night is in neither")
    job.write(".aws/config", f"[profile night.job]\nservices = x\nendpoint_url = http://127.0.0.1:1\n[services x]\nsqs =\n  endpoint_url = http://127.0.0.1:1\ns3 =\n  endpoint_url = {endpoint}\n")
    job.environment["AWS_PROFILE"] = "night.job"
    del job.environment["AWS_ENDPOINT_URL"]
    job.convoy("load", "s3://data/small.csv", "t")
    job.convoy("load", "s3://data/missing.csv", "t", code=12).says("it is not there")
    job.assert_each_once(1)


def test_passing_faults_are_outwaited(job, storage, proxy):
    proxy.intercept = lambda request: {1: 200 if request.startswith("POST") else 503, 2: 0}.get(proxy.requests.count(request))
    job.script(load(file="s3://data/big.txt"))
    job.run()
    job.assert_each_once(ROWS)
    export_job(job, "FileName = 's3://data/again.txt'")
    job.run()
    assert storage.get("again.txt") == numbered(1, ROWS).encode()


def test_an_object_that_is_replaced_during_the_load_is_noticed(job, storage, proxy):
    storage.put("moving.txt", numbered(1, 5000).encode())
    proxy.intercept = lambda request: storage.put("moving.txt", numbered(2, 5001).encode()) if f"={1 << 22}-" in request else None
    job.script(load(file="s3://data/moving.txt"))
    job.run(code=12).says("the object was replaced")
    assert job.value("SELECT count(*) FROM t") == 0


def test_a_load_resumes_from_its_checkpoint(job, proxy):
    job.gate("NEW.id = 3000")
    job.script(load(file="s3://data/big.txt", target="MaxSessions = 1"))
    run = job.start("night")
    job.checkpoint_at_gate(run, "TERMINATE")
    run.finish(12)
    assert 3000 <= job.value("SELECT count(*) FROM t") < ROWS
    job.run("night")
    job.assert_each_once(ROWS)


@pytest.mark.parametrize("fault", ["refused", "killed"])
def test_an_upload_that_fails_is_aborted_and_the_next_run_finishes_it(job, storage, proxy, fault):
    storage.put(fault, b"old")
    job.sql(f"INSERT INTO t SELECT g, lpad(g::text, 2000, '0') FROM generate_series(1, {ROWS}) g")
    export_job(job, f"FileName = 's3://data/{fault}'")
    proxy.intercept = lambda request: (403 if fault == "refused" else 503) if "partNumber=2" in request else None
    run = job.start("night")
    if fault == "killed":
        wait_until(lambda: any("partNumber=2" in request for request in proxy.requests))
        run.process.kill()
    run.finish(12 if fault == "refused" else -9)
    assert (len(uploads(storage)), storage.get(fault)) == (fault == "killed", b"old")
    proxy.intercept = lambda _: None
    job.run("night")
    assert not uploads(storage) and storage.get(fault) == numbered(1, ROWS).encode()


def test_objects_left_from_a_longer_export_are_named(job, proxy):
    for rows in (3, 1):
        export_job(job, "FileName = 's3://data/stale/x.txt', FileSizeMax = '2'", f"SELECT generate_series(1, {rows})")
        run = job.run()
    run.says("stale/x-002.txt is left", "stale/x-003.txt is left")


def test_names_that_would_be_passed_over_are_refused(job, proxy):
    job.script(load(reader=module("S3SinglePartFile=True") + ", FileName = ['a', 'b']"))
    job.run(code=8).says("FileName cannot be a list")
    job.script(load(reader="DirectoryPath = 's3://data'"))
    job.run(code=8).says("DirectoryPath cannot be in object storage")


def test_an_object_from_pzstd_is_known_by_its_start(job, storage, proxy):
    storage.put("parallel", subprocess.run(["pzstd", "-q", "-c"], input=b"1|a\n2|b\n", capture_output=True, check=True).stdout)
    job.script(load(file="s3://data/parallel"))
    job.run()
    job.convoy("load", "s3://data/parallel", "t")
    assert job.texts("TABLE t") == ["(1,a)", "(2,b)"] * 2


def without(*names):
    def alter(request, headers, content):
        for name in names:
            headers.pop(name, None)
        return content
    return alter


def with_heads_own_length(request, headers, content):
    headers["Content-Length"] = str(len(content))
    return content


@pytest.mark.parametrize("alter", [without("Content-Length"), with_heads_own_length])
def test_an_object_whose_length_is_not_given_is_not_taken_for_empty(job, storage, proxy, alter):
    storage.put("sizes/empty", b"")
    storage.put("sizes/full", numbered(1, 3000).encode())
    proxy.alter = alter
    job.script(load(file="s3://data/sizes/*"))
    job.run()
    job.assert_each_once(3000)


def test_an_object_whose_size_cannot_be_learnt_is_refused(job, proxy):
    proxy.alter = without("Content-Length", "Content-Range")
    job.script(load(file="s3://data/big.txt"))
    job.run(code=12).says("big.txt: the storage does not say how large the object is")


def test_a_listing_that_is_cut_off_is_asked_for_again(job, storage, proxy):
    for n in (1, 2):
        storage.put(f"listed/{n}", f"{n}|x\n".encode())

    def cut_once(request, headers, content):
        del headers["Content-Length"]
        return content[:content.rindex(b"<Contents>")] if len(proxy.requests) == 1 else content
    proxy.alter = cut_once
    job.script(load(file="s3://data/listed/*"))
    job.run()
    job.assert_each_once(2)


def export_in_pieces(job, key):
    export_job(job, f"FileName = 's3://data/{key}'", "SELECT g, lpad(g::text, 2000, '0') FROM generate_series(1, 9000) g")


def completes(request):
    return request.startswith("POST") and "uploadId" in request


def test_a_completion_may_take_longer_than_other_requests(job, storage, proxy):
    proxy.intercept = lambda request: time.sleep(40) if completes(request) else None
    export_in_pieces(job, "slow")
    job.run()
    assert sum(map(completes, proxy.requests)) == 1 and storage.get("slow") == numbered(1, 9000).encode()


@pytest.mark.parametrize("was_completed", [True, False])
def test_a_completion_whose_answer_is_lost_counts_if_the_object_is_there(job, storage, proxy, was_completed):
    storage.put("lost", b"old")
    proxy.intercept = lambda request: "NoSuchUpload" if completes(request) and proxy.requests.count(request) > was_completed else None
    proxy.alter = lambda request, headers, content: b" " * len(content) if completes(request) else content
    export_in_pieces(job, "lost")
    job.run(code=0 if was_completed else 12)
    assert storage.get("lost") == (numbered(1, 9000).encode() if was_completed else b"old")


@pytest.mark.parametrize("work, stalled", [
    ("load", "list-type"), ("load", "HEAD"), ("load", f"={1 << 22}-"), ("one line", "list-type"), ("one line", "bytes="),
    ("export", "uploads="), ("export", "partNumber"), ("export", "POST /data/stopped?uploadId"), ("parts", "list-type"),
])
def test_sigterm_ends_any_wait_for_the_storage(job, storage, proxy, work, stalled):
    has_stalled, may_go_on = threading.Event(), threading.Event()

    def stall(request):
        if stalled in request or has_stalled.is_set():
            has_stalled.set()
            may_go_on.wait()
            return 0
    proxy.intercept = stall
    if work == "export":
        export_in_pieces(job, "stopped")
    elif work == "parts":
        export_job(job, module("S3Object=stopped"))
    else:
        job.script(load(file="s3://data/big.*"))
    run = job.start("load", "s3://data/big.*", "t", command="convoy") if work == "one line" else job.start()
    try:
        assert has_stalled.wait(60), run.out
        run.process.terminate()
        # Far below the 30 seconds after which a request is given up anyway, and safe on a busy machine.
        assert run.process.wait(4.5) != 0
    finally:
        may_go_on.set()
        for upload in uploads(storage):
            storage.client.abort_multipart_upload(Bucket="data", Key=upload["Key"], UploadId=upload["UploadId"])


@pytest.fixture
def config(job, storage, proxy):
    """Writes ~/.aws/config, for a job that has no keys in its environment."""
    storage.put("one.txt", b"1|a\n")
    del job.environment["AWS_ACCESS_KEY_ID"], job.environment["AWS_SECRET_ACCESS_KEY"]
    os.mkdir(job.folder / ".aws")
    job.script(load(file="s3://data/one.txt"))
    return lambda text: job.write(".aws/config", text)


@pytest.mark.parametrize("heading", ["[default]", "[profile default]", '[ profile  "default" ]'])
def test_the_default_profile_has_two_names(job, config, heading):
    config(f"{heading}\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n")
    job.run()
    job.assert_each_once(1)


@pytest.mark.parametrize("setting", ["role_arn", "sso_session", "sso_start_url", "web_identity_token_file",
                                     "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI"])
def test_ways_to_sign_on_that_are_not_supported_are_refused_by_name(job, proxy, config, setting):
    if setting.isupper():
        job.environment[setting] = "x"
    else:
        config(f"[default]\n{setting} = x\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n")
    job.run(code=8).says(setting, "not supported", "credential_process")
    job.convoy("load", "s3://data/one.txt", "t", code=8).says(setting)
    assert not proxy.requests
    job.script(load(reader=module(f"S3Object=one.txt S3SinglePartFile=True S3AccessID={KEY_ID} S3AccessKey={SECRET}")))
    job.run()
    job.assert_each_once(1)


def keys(key_id=KEY_ID, secret=SECRET, **more):
    return json.dumps({"Version": 1, "AccessKeyId": key_id, "SecretAccessKey": secret, **more})


def test_a_credential_process_runs_once_and_its_secrets_stay_secret(job, config):
    job.write("my keys", keys(SessionToken=None))
    job.write("helper", 'cat - "$1"; cat "$1" >&2; env >> runs')
    config('[default]\ncredential_process = sh helper "my keys"\n')
    out = job.run().out + job.convoy("load", "s3://data/one.txt", "t").out
    assert job.texts("TABLE t") == ["(1,a)"] * 2
    assert job.read("runs").count(b"AWS_ENDPOINT_URL=") == 2 and b"PGPASSWORD" not in job.read("runs")
    kept = [path.read_bytes() for path in (job.folder / "home").rglob("*") if path.is_file()]
    assert SECRET not in out and not any(SECRET.encode() in content for content in kept)


@pytest.mark.parametrize("printed, code, problem", [
    (keys(), 3, "exited with code 3"), (keys()[:-1], 0, "did not print JSON"), (keys(Version=2), 0, "did not print JSON"),
    (keys(key_id=""), 0, "did not give both"), (keys(Expiration="soon"), 0, "gave an Expiration that is not in ISO 8601"),
    (keys(Expiration="2001-01-01T00:00:00Z"), 0, "gave keys that have expired"),
])
def test_a_credential_process_that_fails_sends_no_request(job, proxy, config, printed, code, problem):
    job.write("keys", printed)
    config(f"[default]\ncredential_process = cat keys; cat keys >&2; exit {code}\n")
    assert SECRET not in job.run(code=12).says(f"the credential_process of the AWS profile default {problem}").out
    assert not proxy.requests


def test_a_load_heals_with_new_keys_when_the_storage_says_that_the_old_have_expired(job, proxy, config):
    job.write("keys", keys(Expiration="9999-12-31T23:59:59Z"))
    config("[default]\ncredential_process = cat keys\n")

    def expire(request):
        if f"={2 << 22}-" in request and f"by {KEY_ID}" in request:
            job.write("keys", keys(NEXT_KEY_ID, NEXT_SECRET, Expiration="9999-12-31T23:59:59Z"))
            return "ExpiredToken"
    proxy.intercept = expire
    job.script(load(file="s3://data/big.txt"))
    job.run().says("the session token has expired", "restart 1")
    job.assert_each_once(ROWS)


def test_an_upload_goes_on_with_new_keys(job, storage, proxy, config):
    job.write("keys", keys(Expiration="WHEN"))
    job.write("helper", """sed "s/WHEN/$(TZ=UTC+7 date -d '6 seconds' +%FT%T.%3N%:z)/" keys""")
    config("[default]\ncredential_process = sh helper\n")

    def outlast(request):
        if "uploads=" in request:
            job.write("keys", keys(NEXT_KEY_ID, NEXT_SECRET, Expiration="WHEN"))
            time.sleep(3.1)
    proxy.intercept = outlast
    export_in_pieces(job, "renewed")
    job.run()
    assert [f"by {NEXT_KEY_ID}" in request for request in proxy.requests] == [False, True, True, True]
    assert storage.get("renewed") == numbered(1, 9000).encode()


def test_a_session_token_is_sent_and_its_expiry_is_named(job, proxy, config):
    job.write("keys", keys(SessionToken="t0ken"))
    config("[default]\ncredential_process = cat keys\n")
    proxy.intercept = lambda _: "ExpiredToken"
    assert "t0ken" not in job.run(code=12).says("the session token has expired").out
    assert proxy.requests[0].endswith("t0ken")
