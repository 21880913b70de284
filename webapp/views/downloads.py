"""Files that a page offers for download."""

from flask import Response


def csv_download(name: str, text: str) -> Response:
    # Excel needs the byte order mark to read UTF-8.
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(text.encode("utf-8-sig"), mimetype="text/csv", headers=headers)
