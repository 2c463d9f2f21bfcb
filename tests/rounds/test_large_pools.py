from tests.comments import comments


def test_the_tagger_suggests_for_a_bounded_part_of_a_large_pool(sqlite_site, monkeypatch):
    admin = sqlite_site.admin
    project = admin.create("entities", labels=["first"], audit_share=0)
    admin.load(project, [{"text": row["text"]} for row in comments(120)])
    admin.label(project, lambda item: [[0, item["text"].index(" "), "first"]], 5)

    def suggested():
        admin.round(project)
        return sum(row["suggestion"] is not None for row in admin.export(project))

    assert suggested() == 120
    monkeypatch.setattr("tamis.learning.reach.SAMPLE_WORDS", 100)
    assert 50 < (count := suggested()) < 90
    assert f"{count} of 120 items have a" in admin.http.get(f"/projects/{project}/model").text
