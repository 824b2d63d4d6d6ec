"""Imports the modules that jobs need. The fork server runs this once, and all workers inherit the result."""

import gc

from threadpoolctl import threadpool_limits

from ensemble_ui.classroom import bagging, boosting  # noqa: F401
from ensemble_ui.jobs import scenes  # noqa: F401
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.data import upload  # noqa: F401
from ensemble_ui.workshop import crops  # noqa: F401

for topic in TOPICS.values():
    topic.build_view_from_params({})
# The arrays are small, so each worker uses one thread and leaves the other cores to other jobs.
threadpool_limits(1)
# A garbage collection would touch every library's objects, and so copy memory that the workers share.
gc.freeze()
