from tests.team.steps import attach, labels, started, user_id, words


def link_in(response):
    return "/welcome/" + response.text.partition("/welcome/")[2].partition('"')[0]


def test_an_admin_adds_an_account_and_resets_its_password(sqlite_site):
    http, browser = sqlite_site.admin.http, sqlite_site.browser()
    first = link_in(http.post("/accounts", data={"name": "Imported Ana"}))
    assert http.post("/accounts", data={"name": "imported ana"}).status_code == 409
    assert "Imported Ana No password yet" in words(http.get("/accounts"))
    second = link_in(http.post(f"/accounts/{user_id('Imported Ana')}/password-link"))
    assert browser.get(first).status_code == 404
    browser.post(second, data={"password": "a long password"})
    assert "Imported Ana" in words(browser.get("/"))


def test_disabling_ends_access_for_good_and_keeps_the_answers(site):
    project, http = started(site, 1), site.admin.http
    ana, account = site.member(project, "ana"), f"/accounts/{user_id('ana')}"
    ana.answer(ana.next(project), "ok")
    link = link_in(http.post(f"{account}/password-link"))
    http.post(f"{account}/disabled", data={"on": True})
    assert http.post(f"{account}/password-link").status_code == 409
    assert labels(project) == [("ok", "answer")]
    http.post(f"{account}/disabled", data={"on": False})
    assert ana.http.get("/api/v1/projects").status_code == 401
    assert site.browser().get(link).status_code == 404
    assert http.post(f"{account}/password-link").status_code == 200

    own = f"/accounts/{user_id('admin')}"
    assert http.post(f"{own}/disabled", data={"on": True}).status_code == 409
    assert http.post(f"{own}/admin", data={"on": False}).status_code == 409

    attach(project, bo=["ok"])
    assert "bo (imported)" not in words(http.get("/accounts"))
    outsider = f"/accounts/{user_id('bo (imported)')}/disabled"
    assert http.post(outsider, data={"on": False}).status_code == 404
    http.post(f"{account}/admin", data={"on": True})
    assert http.post(f"{own}/admin", data={"on": False}).headers["location"] == "/"
