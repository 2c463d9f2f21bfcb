"""Writes a comparison's report from the runs that have finished."""

from tamis.comparisons import service
from tamis.database.engine import reading, writing
from tamis.simulation.report import write_report
from tamis.simulation.workspace import Simulation
from tamis_workers.running import Run


def run(job: Run) -> None:
    with reading() as db:
        comparison = service.get(db, job.payload["comparison_id"])
    simulation = Simulation(comparison.folder)
    if len(simulation.pending()) == len(simulation.manifest.runs):
        return
    summary = write_report(simulation)
    with writing() as db:
        comparison = service.get(db, comparison.id, lock=True)
        job.report(db)
        comparison.verdicts = [[verdict.subject, verdict.sentence] for verdict in summary.verdicts]
        comparison.notes = summary.notes
