"""The dearest requests that we know for each route: their CPU time, and how far each grows the process.

`python -m benchmarks.dearest PATTERN` runs those whose names match. It needs `fork`.
"""

import gc
import multiprocessing
import re
import resource
import sys
from time import process_time

from benchmarks import verdict
from benchmarks.common import app
from benchmarks.dearest_requests import dearest_requests

SECONDS = 5
MEGABYTES = 300
_GIVE_UP_SECONDS = 60


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _send(request, pipe):
    resource.setrlimit(resource.RLIMIT_CPU, (_GIVE_UP_SECONDS, _GIVE_UP_SECONDS))
    app().extensions["store"].engine.dispose(close=False)
    client = app().test_client()
    client.get("/healthz")
    before, began = _peak(), process_time()
    response = client.open(**request, buffered=True, follow_redirects=request.get("method") != "POST")
    seconds, megabytes = process_time() - began, _peak() - before
    error = response.json.get("error", {}) if response.is_json else {}
    pipe.send((seconds, megabytes, response.status_code, error.get("message", "")))


def measure(request):
    """In a fresh fork, as a worker's first request is, since a process's peak never falls."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=_send, args=(request, theirs))
    worker.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return float("inf"), float("inf"), 0, f"It died, or ran for {_GIVE_UP_SECONDS} s."
    finally:
        worker.join()


def main(pattern=""):
    requests = {name: request for name, request in dearest_requests(app()) if re.search(pattern, name)}
    gc.freeze()
    found, refusals = [], []
    for name, request in requests.items():
        seconds, megabytes, status, message = measure(request)
        found.append((seconds, megabytes))
        too_dear = status == 422 and re.search("limit|too large", message)
        refusals += [seconds] * bool(too_dear)
        missed = "  MISSED" * (seconds > SECONDS or megabytes > MEGABYTES or status >= 500)
        print(f"{seconds:5.2f} s {megabytes:4.0f} MB  {status}  {name}{missed}", flush=True)
        if message:
            print(f"{'':22}{message[:150]}")
    gc.unfreeze()
    seconds, megabytes = map(max, zip(*found, strict=True))
    print(f"Of {len(found)} requests, the slowest took {seconds:.2f} s ({verdict(seconds, SECONDS)})")
    print(f"and the largest {megabytes:.0f} MB ({verdict(megabytes, MEGABYTES)}).")
    if refusals:
        median, slowest = sorted(refusals)[len(refusals) // 2], max(refusals)
        print(f"{len(refusals)} were refused as past a limit: median {median:.2f} s, slowest {slowest:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:2])
