import csv
import io
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select

from tamis.database.engine import reading
from tamis.jobs import leases
from tamis.jobs.models import Job
from tamis_workers.running import run_claimed
from tests.client import csv_bytes
from tests.simulation.files import class_rows

CHOICES = {
    "preset": "classification",
    "strategies": ["breaking-ties"],
    "learners": ["quick-classifier"],
    "seeds": 2,
    "budgets": "10, 20",
}


def send(admin, rows=None, **choices):
    files = {"file": ("<b>talk.csv", csv_bytes(rows or list(class_rows(150))))}
    return admin.http.post("/comparisons", data=CHOICES | choices, files=files)


def ended(admin, address):
    return admin.wait(lambda: "Delete this" in (page := admin.http.get(address).text) and page)


def runs_in(admin, address):
    content = admin.http.get(f"{address}/results.csv").content
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    return {(row["strategy"], row["seed"]) for row in rows}


def test_celery_workers_run_a_comparison(team):
    admin = team.owner
    address = send(admin).headers["location"]
    page = ended(admin, address)
    assert "The verdict" in page
    assert "Stopped" not in page
    assert runs_in(admin, address) == {(s, n) for s in ("random", "breaking-ties") for n in "01"}
    assert len(admin.http.get(f"{address}/results.json").json()["runs"]) == 4

    report = admin.http.get(f"{address}/report.html")
    policy = report.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; style-src 'unsafe-inline';")
    assert "script" not in policy
    assert "<b>talk" not in report.text + page
    assert admin.http.get(f"{address}/upload").status_code == 404


def test_workers_split_the_runs_and_the_last_to_finish_completes_the_report(sqlite_site):
    site = sqlite_site
    address = send(site.admin).headers["location"]
    site.run_one()
    with reading() as db:
        runs = db.scalars(select(Job.id).filter_by(kind="comparison_run")).all()
    claimed = [leases.claim(job_id, f"worker {job_id}") for job_id in runs]
    assert len(claimed) == 4
    assert all(claimed)
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(run_claimed, claimed[1:]))
    site.wait(lambda: not site.worker.due_jobs())
    assert len(runs_in(site.admin, address)) == 3
    run_claimed(claimed[0])
    assert "The verdict" in ended(site.admin, address)
    assert len(runs_in(site.admin, address)) == 4


def test_a_cancelled_comparison_reports_what_it_has_and_resumes(sqlite_site, tmp_path):
    admin = sqlite_site.admin
    address = send(admin).headers["location"]
    admin.wait(lambda: "2 of 4 runs" in admin.http.get(address).text)
    assert admin.http.post(f"{address}/delete").status_code == 409
    admin.http.post(f"{address}/cancel")
    assert "Resume" in ended(admin, address)
    assert len(runs_in(admin, address)) == 2
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("**/runs/*")}

    admin.http.post(f"{address}/resume")
    assert "Resume" not in ended(admin, address)
    assert len(runs_in(admin, address)) == 4
    assert [path.stat().st_mtime_ns for path in finished] == list(finished.values()) != []
    assert "Finished" in admin.http.get("/comparisons").text

    admin.http.post(f"{address}/delete")
    assert not list(tmp_path.glob("**/comparisons/*"))


def test_bad_choices_and_files_are_refused_with_their_cause(sqlite_site):
    admin = sqlite_site.admin
    assert "at least one strategy" in send(admin, strategies=[]).text
    assert "at most 500" in send(admin, seeds=400).text
    assert "budgets" in send(admin, budgets="many").text
    assert "quick-scorer" in send(admin, preset="essay").text
    address = send(admin, [{"text": row["text"]} for row in class_rows(50)]).headers["location"]
    assert "the right answers" in ended(admin, address)
    assert "Failed" in admin.http.get("/comparisons").text
