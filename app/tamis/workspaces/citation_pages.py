from itertools import islice
from typing import Annotated

from fastapi import Form, Response

from tamis.formats.wiki.worklist import WorklistEntry, worklist_table
from tamis.projects.service import change_settings
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import table_download
from tamis.web.rendering import go_back, render
from tamis.web.routing import page_router
from tamis.workspaces.ranking import PageNumber, page_of, require_preset
from tamis.workspaces.worklist import Part, Worklist, by_article, template_for

router = page_router()

_PAGE_SIZE = 100
_ENOUGH_EXAMPLES = 10


@router.get("/projects/{project_id}/citation", Access.REVIEWER)
def worklist(visit: ProjectVisit, show: Part = "all", page: PageNumber = 1) -> Response:
    require_preset(visit.project, "citation")
    listed = Worklist.of(visit.db, visit.project)
    ids, more = page_of(listed.ids(show), page, _PAGE_SIZE)
    sentences = listed.sentences(ids)
    articles, template = by_article(sentences), template_for(visit.project, sentences)
    examples = len(list(islice(listed.ids("editors"), _ENOUGH_EXAMPLES)))
    entries = [
        WorklistEntry(
            sentence.place.article, sentence.place.section, sentence.text, sentence.chance
        )
        for article in articles
        for sentence in article
    ]
    return render(
        visit,
        "workspaces/worklist.html",
        articles=articles,
        model_has_read=len(listed.suggestions.ids) if listed.suggestions else 0,
        few_examples=examples if examples < _ENOUGH_EXAMPLES else None,
        wiki_template=template,
        wikitext="".join(worklist_table(entries, template)),
        show=show,
        page=page,
        more=more,
    )


@router.get("/projects/{project_id}/citation/download", Access.REVIEWER)
def download_worklist(visit: ProjectVisit, format: str = "csv") -> Response:
    require_preset(visit.project, "citation")
    project = visit.project
    table = Worklist.of(visit.db, project).table
    return table_download(f"{project.name} worklist", format, table, rows=project.items)


@router.post("/projects/{project_id}/citation/template", Access.ADMIN)
def save_template(visit: ProjectVisit, template: Annotated[str, Form()] = "") -> Response:
    require_preset(visit.project, "citation")
    change_settings(visit.db, visit.project.id, {"citation_template": template.strip()})
    return go_back(visit)
