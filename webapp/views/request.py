"""Reads a request's body whole or not at all."""

from io import BytesIO
from typing import IO

from flask import Request
from werkzeug.exceptions import BadRequest, ClientDisconnected, RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.utils import cached_property
from werkzeug.wsgi import get_input_stream

MAX_BODY = 256 * 1024
MAX_FORM = 512 * 1024
"""For a URL-encoded form on a route that allows more. Parsing one can take 80 times its size."""
_CUT_SHORT = "The request stalled or was cut short, so nothing was done. Try again."


class WholeRequest(Request):
    @cached_property  # That of functools has one lock for all requests, which a stalled upload would hold.
    def stream(self) -> IO[bytes]:
        """Werkzeug's own ends without complaint where the client stops, or where a chunked body reaches the limit."""
        limit = self.max_content_length or MAX_BODY
        try:
            body = get_input_stream(self.environ, max_content_length=limit + 1).read()
        except ClientDisconnected:
            raise BadRequest(_CUT_SHORT) from None
        if len(body) > limit:
            raise RequestEntityTooLarge
        if len(body) < (self.content_length or 0):
            raise BadRequest(_CUT_SHORT)
        return BytesIO(body)

    def make_form_data_parser(self) -> FormDataParser:
        if self.mimetype == "application/x-www-form-urlencoded":
            self.max_content_length = min(self.max_content_length or MAX_BODY, MAX_FORM)
        return super().make_form_data_parser()
