"""What every worker would do for its first pages is done once, before they fork, so that they share the result."""

from contextlib import suppress

from flask import Flask
from jinja2 import FileSystemBytecodeCache
from jinja2.bccache import Bucket
from werkzeug.test import Client

_MATCHUP = (
    "a=tyranids/haruspex&a.detachments=assimilation-swarm&d=necrons/necron-warriors&d.leader=necrons/overlord"
    "&d.detachments=awakened-dynasty&phase=fight&v=1"
)
_PAGES = f"/?{_MATCHUP}", "/pick?find.a=warriors", "/glossary"


class _Compiled(FileSystemBytecodeCache):
    """In the user's own temporary folder. It saves most of a second at each start, and may be lost or unwritable."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # Unpickling a damaged file can raise anything.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def warm(app: Flask) -> None:
    with suppress(OSError, RuntimeError):
        app.jinja_env.bytecode_cache = _Compiled(pattern="woundroll-%s.cache")
    for name in app.jinja_env.list_templates():
        app.jinja_env.get_template(name)
    for page in _PAGES:
        Client(app).get(page, headers={"Accept-Encoding": "br"}).close()
    app.extensions["store"].engine.dispose()  # A forked worker must not inherit a connection.
