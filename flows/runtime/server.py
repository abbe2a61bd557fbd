"""The Prefect server that a command talks to: the user's, the one being served, or its own."""

import os
import re
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from msdmt.errors import InputError
from msdmt.files import write_file
from tasks.cache import is_locked
from tasks.environment import home


def _folder() -> Path:
    folder = home() / "prefect"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def password_file() -> Path:
    """Holds `user:password`, made on first use and readable by its owner alone."""
    path = _folder() / "password"
    with FileLock(_folder() / "password.lock"):
        if not path.exists():
            write_file(path, f"msdmt:{secrets.token_urlsafe(18)}\n".encode(), private=True)
    return path


@contextmanager
def connected() -> Iterator[None]:
    """Point Prefect at a server for the length of a command. Enter before importing Prefect."""
    if os.environ.get("PREFECT_API_URL"):
        check_server()
        yield
    elif served := _served_url():
        _point_at(served)
        yield
    else:
        with _child(port=0, ui=False):
            yield


@contextmanager
def serving(port: int) -> Iterator[str]:
    """Run the server with its UI, for this home's other commands too. Yields its address."""
    try:
        lock = FileLock(_folder() / "served.lock").acquire(timeout=2)
    except Timeout:
        raise InputError(f"{home()} is already being served. Stop that one first.") from None
    with lock, _child(port, ui=True) as url:
        write_file(_folder() / "served", url.encode())
        try:
            yield url.removesuffix("/api")
        finally:
            (_folder() / "served").unlink()


def check_server() -> None:
    """Wait for the server in PREFECT_API_URL to answer, and check our credentials."""
    url, key = os.environ["PREFECT_API_URL"].rstrip("/"), os.environ.get("PREFECT_API_KEY")
    user, _, password = os.environ.get("PREFECT_API_AUTH_STRING", "").partition(":")
    try:
        httpx.post(
            f"{url}/flows/count",
            auth=(user, password) if user else None,
            headers={"Authorization": f"Bearer {key}"} if key else None,
            timeout=httpx.Timeout(300, connect=10),
        ).raise_for_status()
    except httpx.HTTPError as error:
        raise InputError(
            f"The Prefect server at {url} is not usable: {str(error).partition(chr(10))[0]}\n"
            f"Check PREFECT_API_URL and PREFECT_API_AUTH_STRING, or, if you set neither, "
            f"{home() / 'prefect' / 'server.log'} and the free disk space."
        ) from None


def _served_url() -> str | None:
    if is_locked(_folder() / "served.lock"):
        with suppress(FileNotFoundError):  # it is starting or stopping
            return (_folder() / "served").read_text()
    return None


def _point_at(url: str) -> None:
    os.environ["PREFECT_API_URL"] = url
    os.environ["PREFECT_API_AUTH_STRING"] = password_file().read_text().strip()
    os.environ["PREFECT_API_KEY"] = ""
    os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"]))


@contextmanager
def _child(port: int, ui: bool) -> Iterator[str]:
    # The socket is opened here, so that requests wait in its queue while the child starts.
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {error.strerror}. Pass another --port."
        ) from None
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    _point_at(url)
    # Whatever the shell says, our server must not migrate or vacuum the user's own database.
    inherited = {k: v for k, v in os.environ.items() if not re.match(r"PREFECT_.*DATABASE", k)}
    inherited.pop("PREFECT_PROFILE", None)
    settings = {
        "PREFECT_HOME": str(_folder()),
        "PREFECT_PROFILES_PATH": str(_folder() / "profiles.toml"),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PREFECT_SERVER_API_AUTH_STRING": os.environ["PREFECT_API_AUTH_STRING"],
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url.removesuffix("/api"),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(_folder() / "ui"),
    }
    defaults = {
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    }
    with listener, (_folder() / "server.log").open("w" if ui else "a") as log:
        arguments = [str(listener.fileno()), "ui" if ui else "api"]
        child = subprocess.Popen(
            [sys.executable, "-Pm", f"{__name__}_process", *arguments],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=_folder(),
            env=defaults | inherited | settings,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # so that it can record the end of a run stopped by Ctrl-C
        )
    try:
        yield url
    finally:
        _send_pending()
        child.communicate()  # closes its stdin, at which it stops


def _send_pending() -> None:
    if "prefect.events.worker" in sys.modules:
        # Private in Prefect, which has no public way to flush events before the server stops.
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        EventsWorker.drain_all(timeout=10)
        APILogWorker.drain_all(timeout=10)
