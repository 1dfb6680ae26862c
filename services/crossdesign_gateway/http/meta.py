"""``POST /api/meta``. The gateway answers it itself, within limits that bound its time."""

import json
import threading
from typing import Literal

from flask import Response, request
from flask_openapi3 import APIBlueprint  # type: ignore[attr-defined]
from pydantic import Field
from pydantic_core import to_json
from werkzeug.exceptions import TooManyRequests

from crossdesign.api.meta import SUMMARY, meta_of_file
from crossdesign.contracts.meta import SERVED, MetaOptions
from crossdesign_gateway.http.api import content
from crossdesign_gateway.http.problems import MEDIA_TYPE
from crossdesign_gateway.http.results import archive_response

WAIT_SECONDS = 60
_PROBLEMS = {status: content(MEDIA_TYPE, model="Problem") for status in (401, 413, 422, 429)}
_one_at_a_time = threading.Lock()
meta_api = APIBlueprint("meta", __name__, url_prefix="/api", abp_security=[{"token": []}])


class MetaQuery(MetaOptions):
    format: Literal["zip", "json"] = Field("zip", description="All files, or the findings and the tables.")
    name: str = Field("The table", max_length=255, description="What messages and the report call the table.")


@meta_api.post(
    "/meta",
    responses={200: content("application/zip", "application/json"), **_PROBLEMS},  # type: ignore[dict-item]
    openapi_extensions={"x-body": content("text/csv", "application/octet-stream")},
)
def meta(query: MetaQuery) -> Response:
    """Meta-regression of reported accuracies

    The body is the table, as text or an Excel workbook: at most 16 MB, 100,000 rows, 50,000 studies and 20 factors.
    """
    request.max_content_length = SERVED.megabytes << 20
    raw, options = request.get_data(), MetaOptions(**query.model_dump(exclude={"format", "name"}))
    if not _one_at_a_time.acquire(timeout=WAIT_SECONDS):
        raise TooManyRequests("Other meta-regressions are running; try again later.", retry_after=WAIT_SECONDS)
    try:
        result = meta_of_file(raw, query.name, options, SERVED)
    finally:
        _one_at_a_time.release()
    if query.format == "zip":
        return archive_response("meta", result.files)
    tables = {name[:-4]: result.table(name[:-4]).to_dict("records") for name in result.files if name.endswith(".csv")}
    body = json.loads(bytes(result.files[SUMMARY])) | {"tables": tables}
    return Response(to_json(body, inf_nan_mode="null"), mimetype="application/json")
