"""Tells a disk or a database server that is in trouble from a mistake of ours."""

import errno

from sqlalchemy.exc import DBAPIError, OperationalError

FULL = "the server's disk is full"
READ_ONLY = "the server's storage is read-only"
FAILING = "the server's disk is full or failing"
BUSY = "the database is busy"
AWAY = "the database cannot be reached"
OF_THE_DISK = (FULL, READ_ONLY, FAILING)

# By how SQLite's error name or PostgreSQL's SQLSTATE begins. The first match counts.
_BY_CODE = {
    "SQLITE_FULL": FULL,
    "SQLITE_IOERR_SHMSIZE": FULL,
    "SQLITE_IOERR": FAILING,
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_CANTOPEN": READ_ONLY,
    "SQLITE_PERM": READ_ONLY,
    "SQLITE_BUSY": BUSY,
    "53100": FULL,
    "25006": READ_ONLY,
    "42501": READ_ONLY,
    "58": FAILING,
    "53": BUSY,
    "08": AWAY,
    "57": AWAY,
}
_BY_ERRNO = {errno.ENOSPC: FULL, errno.EDQUOT: FULL, errno.EFBIG: FULL, errno.EROFS: READ_ONLY}


def fault_of(error: BaseException) -> str | None:
    """What is wrong, as a clause fit to show to a player, or None if the storage is not to blame."""
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, OSError):
        return _BY_ERRNO.get(cause.errno or 0)
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    if not code and hasattr(cause, "sqlstate") and isinstance(error, OperationalError):
        return AWAY
    return next((fault for start, fault in _BY_CODE.items() if code.startswith(start)), None)
