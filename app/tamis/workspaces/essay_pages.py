from typing import Annotated, Literal

from fastapi import Form, Response

from tamis.projects.service import change_settings
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import table_download
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router
from tamis.workspaces.essay_scores import DOUBTFUL_SHARE, EssayScores, all_ids, needing_attention
from tamis.workspaces.ranking import PageNumber, page_of, require_preset
from tamis.workspaces.rubric import RubricForm, rows_to_fill

router = page_router()

_PAGE_SIZE = 50


@router.get("/projects/{project_id}/essay", Access.REVIEWER)
def scores(
    visit: ProjectVisit,
    show: Literal["doubtful", "attention", "all"] | None = None,
    page: PageNumber = 1,
) -> Response:
    db, project = visit.db, visit.project
    require_preset(project, "essay")
    result, attention = EssayScores(db, project), needing_attention(db, project)
    unscored = project.items - project.labelled - (project.given - project.reviewed)
    show = show or ("doubtful" if result.suggestions and unscored else "all")
    if show == "all":
        ids = all_ids(db, project, (page - 1) * _PAGE_SIZE, _PAGE_SIZE)
        more = page * _PAGE_SIZE < project.items
    else:
        listed = attention if show == "attention" else result.doubtful_ids()
        ids, more = page_of(listed, page, _PAGE_SIZE)
    return render(
        visit,
        "workspaces/scores.html",
        essays=result.essays(ids),
        unscored=unscored,
        model_has_read=len(result.suggestions.ids) if result.suggestions else 0,
        attention=len(attention),
        doubtful_share=DOUBTFUL_SHARE,
        show=show,
        page=page,
        more=more,
    )


@router.get("/projects/{project_id}/essay/download", Access.ADMIN)
def download_scores(visit: ProjectVisit, format: str = "csv") -> Response:
    require_preset(visit.project, "essay")
    project = visit.project
    table = EssayScores(visit.db, project).table
    return table_download(f"{project.name} scores", format, table, rows=project.items)


@router.get("/projects/{project_id}/settings/rubric", Access.ADMIN)
def rubric(visit: ProjectVisit) -> Response:
    require_preset(visit.project, "essay")
    return render(visit, "workspaces/rubric.html", rows=rows_to_fill(visit.project.settings))


@router.post("/projects/{project_id}/settings/rubric", Access.ADMIN)
def save_rubric(visit: ProjectVisit, form: Annotated[RubricForm, Form()]) -> Response:
    require_preset(visit.project, "essay")
    change_settings(visit.db, visit.project.id, form.changes(visit.project.settings))
    return redirect(visit, f"/projects/{visit.project.id}/settings/rubric?saved")
