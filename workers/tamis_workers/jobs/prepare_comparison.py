"""Reads and encodes a comparison's file, then asks for a job for each run that is missing."""

from tamis.comparisons import service
from tamis.database.engine import reading, writing
from tamis.simulation.plan import Plan
from tamis.simulation.workspace import prepare
from tamis_workers.encoders import encoder_named
from tamis_workers.running import Run


def run(job: Run) -> None:
    with reading() as db:
        comparison = service.get(db, job.payload["comparison_id"])
    simulation = prepare(
        Plan.checked(comparison.plan),
        comparison.upload,
        comparison.folder,
        name=comparison.file_name,
        load_encoder=encoder_named,
        progress=job.progress,
    )
    with writing() as db:
        comparison = service.get(db, comparison.id, lock=True)
        job.report(db)
        if comparison.job_ids != [job.job.id]:
            return  # An earlier attempt got this far.
        comparison.runs = len(simulation.manifest.runs)
        for pending in simulation.pending():
            service.add_job(db, comparison, service.RUN, key=pending.key)
        service.report_if_due(db, comparison)
