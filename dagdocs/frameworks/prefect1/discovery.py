"""Which files may define flows of Prefect 1."""

from functools import partial

from dagdocs.frameworks.prefect.detection import jobs

find = partial(jobs, "prefect1")
