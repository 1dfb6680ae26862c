"""Every error as ``application/problem+json`` (RFC 9457) or, for a browser, as a page."""

from http import HTTPStatus

from flask import Response, make_response, render_template, request
from pydantic import BaseModel, ValidationError
from redis import RedisError
from werkzeug.exceptions import HTTPException

from crossdesign.contracts.base import FieldError, field_error
from crossdesign.deployment.logs import log
from crossdesign.errors import CrossdesignError
from crossdesign.store import StoreUnavailable

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    title: str
    status: int
    detail: str
    field: str | None = None


def problem_of(error: Exception) -> Problem:
    if isinstance(error, ValidationError):
        error = field_error(error)
    status, detail, field = 500, "The gateway failed; its log has the cause.", None
    if isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description or ""
    elif isinstance(error, StoreUnavailable | RedisError):
        status, detail = 503, f"The {'broker' if isinstance(error, RedisError) else 'store'} is full or out of reach."
        log.warning("%s", error)
    elif isinstance(error, CrossdesignError):
        status, detail, field = 422, str(error), (error.place or None) if isinstance(error, FieldError) else None
    else:
        log.exception("unhandled", extra={"path": request.path})
    printable = detail.encode(errors="replace").decode()
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=printable, field=field)


def respond(error: Exception) -> Response:
    problem = problem_of(error)
    if request.path.startswith(("/api/", "/metrics")):
        response = Response(problem.model_dump_json(exclude_none=True), problem.status, mimetype=MEDIA_TYPE)
    else:
        response = make_response(render_template("problem.html", problem=problem), problem.status)
    if isinstance(error, HTTPException):
        response.headers.update({name: value for name, value in error.get_headers() if name != "Content-Type"})
    return response
