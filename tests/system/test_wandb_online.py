"""W&B online, against a stand-in for its service on loopback."""

import gzip
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import polars as pl
import pytest

from tests.sites import BRIEF

pytestmark = pytest.mark.system


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        reply = json.dumps(self.answer(body) if self.server.healthy else {}).encode()
        self.send_response(200 if self.server.healthy else 500)
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply)

    do_PUT = do_POST

    def answer(self, body):
        if self.path.endswith("file_stream"):
            self.server.streams.append(json.loads(body))
        if self.path != "/graphql":
            return {}
        variables = json.loads(body).get("variables") or {}
        project = {"name": "msdmt", "entity": {"name": "studio"}}
        bucket = {"id": "1", "name": variables.get("name") or "run", "project": project}
        viewer = {"id": "1", "entity": "studio", "username": "studio", "flags": "{}"}
        upload = f"http://127.0.0.1:{self.server.server_port}/upload"
        files = [{"name": name, "uploadUrl": upload} for name in variables.get("files", [])]
        artifact = {"id": "1", "state": "COMMITTED", "artifactSequence": {"latestArtifact": None}}
        data = {
            "viewer": viewer,
            "project": {"artifact": None},
            "upsertBucket": {"bucket": bucket},
            "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files},
            "createArtifact": {"artifact": artifact},
        }
        return {"data": data}

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.healthy, server.streams = False, []
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_failing_service_fails_nothing_and_gets_each_fit_once_it_is_back(
    site, service, small_game
):
    site.env |= {
        "WANDB_BASE_URL": f"http://127.0.0.1:{service.server_port}",
        "HOME": str(site.folder),
    }
    command = ["ablate", small_game, "--rows", "portrait", "--seeds", 1, *BRIEF]
    command += ["--wandb.mode", "online", "--wandb.timeout", 8]
    assert "needs a key" in site.run(*command, ok=False).stderr

    site.env["WANDB_API_KEY"] = "0" * 40
    assert "W&B failed" in site.run(*command).stderr
    results = pl.read_csv(site.folder / "results/ablate/results.csv")
    assert not site.processes()

    service.healthy = True
    for _ in range(2):
        assert "0 steps run" in site.run(*command).stderr
    files = [file for stream in service.streams for file in stream.get("files", {}).items()]
    lines = [(name, json.loads(line)) for name, part in files for line in part["content"]]
    assert [line["epoch"] for name, line in lines if "history" in name and "epoch" in line] == [
        1,
        2,
    ]
    sent = {line["test/auc"] for _, line in lines if "test/auc" in line}
    assert sent == {results.filter(method="portrait", metric="auc")["mean"].item()}
