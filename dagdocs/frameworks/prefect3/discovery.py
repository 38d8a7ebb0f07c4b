"""Which files may define flows of Prefect 2 or 3."""

from functools import partial

from dagdocs.frameworks.prefect.detection import jobs

find = partial(jobs, "prefect3")
