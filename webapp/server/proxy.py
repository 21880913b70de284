"""Life behind a reverse proxy: the path prefix, and the headers that name the real client."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix

from webapp.settings import Settings


def _under(prefix: str, inner: WSGIApplication) -> WSGIApplication:
    """Works whether or not the proxy takes the prefix off, and so a health check need not know it."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        environ["SCRIPT_NAME"] = prefix
        return inner(environ, start_response)

    return application


def behind_proxy(application: WSGIApplication, settings: Settings) -> WSGIApplication:
    if settings.prefix:
        application = _under(settings.prefix, application)
    if settings.proxies:
        # Each proxy adds to X-Forwarded-For, while the nearest one sets the other two outright.
        application = ProxyFix(application, x_for=settings.proxies, x_proto=1, x_host=1)
    return application
