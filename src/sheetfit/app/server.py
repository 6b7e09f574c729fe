"""The local web server, and the entry point that starts it without a console."""

import multiprocessing
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from sheetfit.errors import SheetfitError
from sheetfit.files import FilePath

_LOOPBACK = "127.0.0.1"
_THREADS = 8  # a browser opens up to six connections
_WAKE_SECONDS = 0.5  # Windows delivers Ctrl-C only between waits


def serve(
    folder: FilePath | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    language: str | None = None,
    announce: Callable[[str], object] = print,
) -> None:
    """Run the app until it is quit or interrupted. `announce` is given its secret address.

    `folder` is a class, or holds classes; it is `sheetfit` in the home folder unless given. Port 0
    is any free one. Without a `language`, the browser's is used.
    """
    from waitress import create_server

    from sheetfit.app.application import create_app
    from sheetfit.app.guard import Guard
    from sheetfit.app.uploads import MOST_BYTES

    home = Path(folder).resolve() if folder else Path.home() / "sheetfit"
    if home.exists() and not home.is_dir():
        raise SheetfitError("app.not_a_folder", path=str(home))
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError):
        raise SheetfitError("app.port_taken", port=str(port)) from None
    # The server has threads, and a worker that is forked from them could inherit a held lock.
    multiprocessing.set_start_method("spawn", force=True)
    stopped = threading.Event()
    host, secret = f"{_LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
    guarded = Guard(create_app(home, language, stopped.set), host, secret)
    server = create_server(
        guarded, sockets=[listener], threads=_THREADS, max_request_body_size=2 * MOST_BYTES
    )
    threading.Thread(target=server.run, daemon=True).start()
    address = f"http://{host}/{secret}/"
    announce(address)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    while not stopped.wait(_WAKE_SECONDS):
        pass
    server.task_dispatcher.shutdown()  # lets the last page be sent
    server.close()


def main() -> None:
    """The `sheetfit-app` program, which needs no console. It ends with the app's Quit button."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    serve()
