"""Errors, as JSON under /api/ and as a page elsewhere."""

from flask import Blueprint, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from webapp.matchup.errors import BadInput

blueprint = Blueprint("errors", __name__)


def _answer(status: int, field: str, message: str) -> ResponseReturnValue:
    if request.path.startswith("/api/"):
        return {"error": {"field": field, "message": message}}, status
    return render_template("error.html", status=status, message=message), status


@blueprint.app_errorhandler(BadInput)
def bad_input(error: BadInput) -> ResponseReturnValue:
    return _answer(422, error.field, error.message)


@blueprint.app_errorhandler(RequestEntityTooLarge)
def too_large(_: RequestEntityTooLarge) -> ResponseReturnValue:
    return _answer(413, "", f"The request is over the limit of {(request.max_content_length or 0) // 1024:,} kB.")


@blueprint.app_errorhandler(HTTPException)
def refused(error: HTTPException) -> ResponseReturnValue:
    response = make_response(_answer(error.code or 500, "", error.description or error.name))
    response.headers.extend([header for header in error.get_headers() if header[0] in ("Allow", "Retry-After")])
    return response
