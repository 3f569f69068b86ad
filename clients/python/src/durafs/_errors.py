"""The daemon's failures, as Python's own exceptions."""

import errno
import json
import os

import httpx

from ._request import Request
from ._wire import read_text

_ERRNOS = {
    "invalid": errno.EINVAL,
    "refused": errno.EINVAL,
    "key_reused": errno.EINVAL,
    "no_workspace": errno.ENOENT,
    "not_found": errno.ENOENT,
    "exists": errno.EEXIST,
    "not_dir": errno.ENOTDIR,
    "is_dir": errno.EISDIR,
    "not_empty": errno.ENOTEMPTY,
    "unauthorized": errno.EACCES,
    "denied": errno.EACCES,
    "no_space": errno.ENOSPC,
    "precondition_failed": errno.ESTALE,
    "changed": errno.ESTALE,
    "busy": errno.EBUSY,
    "locked": errno.EBUSY,
    "owned": errno.EBUSY,
    "stopping": errno.EBUSY,
    "unavailable": errno.EBUSY,
    "rate_limited": errno.EBUSY,
    "EEXEC_BUSY": errno.EBUSY,
}

# A server that is passing through a restart answers with these, or a proxy in front of it does.
_PASSING = {"stopping", "owned", "unavailable", "http_502", "http_503", "http_504"}


class ChangedError(OSError):
    """A file or a review is no longer the version that was named, or that an open file began to read."""


def error_code(error: BaseException) -> str | None:
    """Returns the daemon's own code for a failure, such as "no_workspace", or None if it did not come from there."""
    code: str | None = getattr(error, "durafs_code", None)
    return code


def os_error(number: int, filename: str, filename2: str | None = None) -> OSError:
    return OSError(number, os.strerror(number), filename, None, filename2)


def refusal(request: Request, response: httpx.Response) -> OSError:
    """Returns the error of an answer that has been read."""
    try:
        body = json.loads(response.content)
        code, message, missing = str(body["code"]), read_text(body["message"]), body.get("missing")
        errno_name = str(body.get("errno"))
    except (ValueError, KeyError, TypeError):
        code, missing, errno_name = f"http_{response.status_code}", None, ""
        message = f"{response.url.netloc.decode()} answered with status {response.status_code}, and not as durafs does"
    number = _ERRNOS.get(code, errno.EIO)
    if missing in ("route", "method"):
        number = errno.ENOSYS  # An older daemon must not seem to say that a file is missing.
    elif code == "invalid":
        number = next((n for n, name in errno.errorcode.items() if name == errno_name), number)  # such as ELOOP
    kind = ChangedError if number == errno.ESTALE else OSError
    error = kind(number, message, request.filename, None, request.filename2)
    vars(error)["durafs_code"] = code
    return error


def never_sent(failure: httpx.TransportError) -> bool:
    return isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)


def unreachable(request: Request, server: str, failure: httpx.TransportError) -> OSError:
    why = str(failure) or type(failure).__name__
    if never_sent(failure):
        return OSError(errno.ECONNREFUSED, f"cannot reach {server}: {why}", request.filename)
    number = errno.ETIMEDOUT if isinstance(failure, httpx.TimeoutException) else errno.ECONNRESET
    doubt = "" if request.method == "GET" else ", and the request may have been carried out"
    return OSError(number, f"the connection to {server} was lost{doubt}: {why}", request.filename)


def is_passing(error: OSError) -> bool:
    """Says whether connecting again may mend a failure."""
    return isinstance(error, ConnectionError | TimeoutError) or error_code(error) in _PASSING


def is_absence(error: OSError) -> bool:
    """Says whether a failure means that a path leads nowhere."""
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
