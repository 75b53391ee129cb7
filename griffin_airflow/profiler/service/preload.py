"""Imported once by the process that workers are forked from, so that they start warm."""

import gc
import logging
import warnings

from griffin_airflow.profiler.expectations import batch_definition
from griffin_airflow.profiler.service import work
from griffin_airflow.profiler.settings import DEFAULTS

# Libraries quote values in their warnings and logs.
logging.disable()
warnings.simplefilter("ignore")

batch_definition()
list(work.schema_and_page(['{"number": 1, "day": "2024-01-01"}'], DEFAULTS))
# Keeps a worker's collector off the pages that it shares with this process.
gc.freeze()
