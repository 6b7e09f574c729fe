"""The guard that keeps other users' programs and other web sites out of the app."""

from collections.abc import Iterable
from secrets import compare_digest
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_REFUSAL = """\
Open the whole address that sheetfit gave you, or start the app again.
Åpne hele adressen du fikk av sheetfit, eller start appen på nytt.
請開啟 sheetfit 提供的完整網址，或重新啟動應用程式。
"""


class Guard:
    """WSGI middleware that serves the app under /SECRET/, and only to its own host and origin.

    The secret is in the path and not in a cookie, which every port on the host would be sent.
    """

    def __init__(self, app: WSGIApplication, host: str, secret: str) -> None:
        self._app, self._host, self._secret = app, host, secret

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        origin = f"http://{self._host}"
        if (
            compare_digest(given.encode(), self._secret.encode())
            and environ.get("HTTP_HOST") == self._host
            and environ.get("HTTP_ORIGIN", origin) == origin
        ):
            environ["SCRIPT_NAME"], environ["PATH_INFO"] = f"/{given}", slash + rest
            return self._app(environ, start_response)
        start_response("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
        return [_REFUSAL.encode()]
