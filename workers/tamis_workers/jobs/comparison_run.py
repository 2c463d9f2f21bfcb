"""One run of a comparison: one strategy, one learner and one seed."""

from functools import lru_cache
from pathlib import Path

from tamis.comparisons import service
from tamis.database.engine import reading, writing
from tamis.simulation.workspace import Simulation, run_one
from tamis_workers.running import Run
from tamis_workers.simulation import networks_for


@lru_cache(maxsize=1)
def _opened(folder: Path, _preparation: int) -> Simulation:
    """A worker's next run is mostly of the same file, whose features it then has at hand."""
    return Simulation(folder)


def run(job: Run) -> None:
    with writing() as db:
        job.report(db)
    with reading() as db:
        comparison = service.get(db, job.payload["comparison_id"])
    try:
        simulation = _opened(comparison.folder, comparison.job_ids[0])
        networks = networks_for(simulation)
        run_one(simulation, job.payload["key"], networks=networks, progress=job.progress)
    finally:
        with writing() as db:
            service.report_if_due(db, service.get(db, comparison.id, lock=True))
