import pytest

from tamis.learning.evaluation.interval import Estimate
from tamis.projects.models import Project
from tamis.projects.settings import Settings
from tamis.quality.advice import stopping_advice
from tamis.quality.progress import Yield
from tamis.quality.report import Basis, Point, Report

STEADY = [
    Point(labels=labels, learner="quick", estimate=Estimate(0.8, 0.75, 0.85), stability=0.999)
    for labels in (20, 40, 60, 80)
]


@pytest.mark.parametrize(
    ("learner", "labelled", "recent", "expected"),
    [
        ("quick", 80, None, (True, "stable")),
        ("quick", 80, Yield(50, 30), (False, "yield")),
        ("quick", 80, Yield(49, 0), (False, "yield")),
        ("quick", 80, Yield(50, 2), (True, "yield")),
        ("quick", 80, Yield(50, 3), (True, "stable")),
        ("another", 80, None, (False, "unmeasured")),
    ],
)
def test_a_steady_model_is_not_the_only_reason(learner, labelled, recent, expected):
    settings = Settings.for_preset("moderation", labels=["calm", "rude"])
    project = Project(settings=settings, labelled=labelled)
    report = Report(
        basis=Basis.AUDIT, learner=learner, shape=(2, 0, 0), label_version=1, labels=80, imported=0
    )
    advice = stopping_advice(project, report, STEADY, labelled, recent)
    assert (advice.stop, advice.reason) == expected


def test_labels_on_footnoted_sentences_do_not_finish_a_project(site):
    admin = site.admin
    project = admin.create("citation")
    cited = [
        {"text": f"River {n} is long.", "footnote": "cited", "label": "fine as is"}
        for n in range(3)
    ]
    bare = [{"text": f"Hill {n} is high.", "footnote": "none", "label": ""} for n in range(2)]
    admin.load(project, cited + bare)

    def finished():
        return admin.api("GET", f"/projects/{project}/quality")["advice"]["reason"] == "finished"

    for done in range(len(bare)):
        assert f"{done} of 2 labelled" in admin.http.get("/").text
        assert f"<dt>Labelled</dt><dd>{done}</dd>" in admin.http.get(f"/projects/{project}").text
        assert not finished()
        assignment = admin.next(project)
        assert not finished()
        admin.answer(assignment, "needs citation")
    assert finished()
