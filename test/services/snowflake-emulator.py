"""fakesnow's server, with its replies reshaped for the Node driver. Usage: python snowflake-emulator.py PORT"""

import os

# Loading Snowflake's connector without this calls cloud metadata services.
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

import base64
import datetime
import decimal
import json
import string
import sys

import fakesnow.server as server
import pyarrow
import uvicorn
from fakesnow import cursor, transforms
from sqlglot import exp
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

EPOCH = datetime.datetime(1970, 1, 1)

server.shared_fs.duck_conn.execute("SET GLOBAL autoinstall_known_extensions = false")
server.to_sf = lambda table, _rowtype: table


def merge(statement, rewrite=transforms.merge):
    """fakesnow applies a MERGE's condition per key, not per row. DuckDB's own MERGE does the work between its counts."""
    steps = rewrite(statement.copy())
    if len(steps) == 1:
        return [statement]
    for update in statement.args["whens"].find_all(exp.Update):
        for assignment in update.expressions:
            assignment.this.set("table", None)
    return [steps[0], statement, steps[-1]]


transforms.merge = merge
# This drops TRIM's second argument.
transforms.trim_cast_varchar = lambda statement: statement
# These record lengths and comments in a way that breaks on a quote in a name, and inside a transaction.
transforms.extract_text_length = transforms.extract_comment_on_table = lambda statement: statement
# This puts a table's name in a literal without escaping it.
cursor.SQL_CREATED_TABLE = string.Template("SELECT 'Table successfully created.' AS status")


def cell(value, kind):
    if value is None:
        return None
    if kind == "boolean":
        return "1" if value else "0"
    if kind.startswith("timestamp"):
        seconds = (value.replace(tzinfo=None) - EPOCH).total_seconds()
        return f"{seconds:.9f}" + (" 1440" if kind == "timestamp_tz" else "")
    return format(value, "f") if isinstance(value, decimal.Decimal) else str(value)


async def query(request):
    """The Node driver reads JSON, not Arrow."""
    reply = await server.query_request(request)
    body = json.loads(reply.body)
    if reply.status_code == 500:
        # The driver would take this for an outage, and retry.
        return JSONResponse({**body, "message": "emulator: " + body["message"][:300], "data": {"sqlState": "XX000"}})
    data = body.get("data") or {}
    if "rowsetBase64" in data:
        arrow = base64.b64decode(data.pop("rowsetBase64"))
        columns = pyarrow.ipc.open_stream(arrow).read_all().columns if arrow else []
        cells = ([cell(value, about["type"]) for value in column.to_pylist()] for column, about in zip(columns, data["rowtype"]))
        data["rowset"] = list(zip(*cells))
    if "rowset" in data:
        data.update(queryResultFormat="json", returned=len(data["rowset"]), version=1)
    return JSONResponse(body, reply.status_code)


routes = [
    Route("/queries/v1/query-request", query, methods=["POST"]),
    Route("/telemetry/send", lambda _: JSONResponse({"success": True}), methods=["POST"]),
    *server.routes,
]
uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=int(sys.argv[1]), access_log=False)
