"""A Prefect server on an inherited socket. It stops when stdin closes, so never outlives us."""

import os
import socket
import sys
import threading
import time

import uvicorn
from filelock import FileLock

from flows.runtime.retrying import retrying
from flows.runtime.startup import collect_rarely

_GRACE = 10


def main(descriptor: int, ui: bool) -> None:
    collect_rarely()
    from prefect.server.api.server import create_app

    app = retrying(create_app(ephemeral=not ui, final=True))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
    migrating = FileLock("start.lock", thread_local=False)  # commands may start side by side

    def watch() -> None:
        while not server.started:
            time.sleep(0.05)
        migrating.release()
        sys.stdin.read()
        server.should_exit = True
        time.sleep(_GRACE)
        os._exit(1)

    migrating.acquire()
    threading.Thread(target=watch, daemon=True).start()
    server.run([socket.socket(fileno=descriptor)])
    os._exit(0)  # nothing is left to save, and unloading Prefect takes a second


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "ui")
