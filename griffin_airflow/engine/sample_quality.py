"""Scores a sample with the profiler, on a main thread: only there can it stop a runaway pattern."""

import json
import subprocess
import sys
import threading
from typing import Any

from griffin_airflow.errors import InputError, MeasureError


def inspect(records: list[str], schema: Any, *, page: bool, show_rows: bool) -> dict[str, Any]:
    """The `metrics` of JSON records, and the `page` of their profile if it is asked for."""
    arguments = records, schema, page, show_rows
    if threading.current_thread() is threading.main_thread():
        answer = _inspect(*arguments)
    else:
        command, request = [sys.executable, "-m", __name__], json.dumps(arguments).encode()
        done = subprocess.run(command, input=request, capture_output=True)
        if done.returncode:
            raise MeasureError(f"the profiler's process ended with status {done.returncode}")
        answer = json.loads(done.stdout.splitlines()[-1])
    if "error" in answer:
        raise MeasureError(answer["error"])
    return answer


def _inspect(records: list[str], schema: Any, page: bool, show_rows: bool) -> dict[str, Any]:
    from griffin_airflow.profiler import inspect_quality, profile_html

    sample = [json.loads(record) for record in records]
    try:
        quality = inspect_quality(sample, json.dumps(schema))
        html = profile_html(sample, row_values=show_rows, quality=quality) if page else None
    except InputError as error:
        return {"error": str(error)}
    scores = [("", quality), *((f"{each.name}.", each) for each in quality.attributes)]
    metrics = {
        prefix + figure: getattr(score, figure)
        for prefix, score in scores
        for figure in ("quality", "integrity", "specification")
    }
    return {"metrics": metrics, "page": html}


if __name__ == "__main__":
    print(json.dumps(_inspect(*json.load(sys.stdin))))
