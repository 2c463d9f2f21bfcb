"""Applies a changed overlap or resolution rule to many items, in short transactions."""

from tamis.projects.models import DRAW_RANGE
from tamis.team import rules
from tamis_workers.running import Pause, Run

_SLICE_SECONDS = 5


def run(job: Run) -> None:
    after = job.payload.get("after", rules.BEFORE_ALL)
    terms = job.payload.get("terms")
    while after is not None:
        if job.seconds > _SLICE_SECONDS:
            raise Pause
        with job.changing_project() as (db, project):
            # The rules may have changed again while this job was paused.
            if terms != (terms := list(rules.terms(project.settings))):
                after = rules.BEFORE_ALL
            after = rules.apply_to_next(db, project, after)
            share = max(0, after or 0) / DRAW_RANGE
            job.report(db, payload={"after": after, "terms": terms}, progress=share)
