import pytest
from sqlalchemy import select, update

from tamis.accounts import links
from tamis.accounts.models import Credential, LinkPurpose, User
from tamis.accounts.service import add_user
from tamis.database.engine import reading, writing

ANA = {"name": "Ana", "password": "a long password"}


def password_link():
    with writing() as db:
        return links.personal_path(db, add_user(db, "Ana"), LinkPurpose.PASSWORD)


def signed_in(site, **options):
    browser = site.browser(**options)
    assert browser.post(password_link(), data=ANA).status_code == 303
    return browser


def test_the_first_admin_link_works_once_and_only_while_there_is_no_admin(site):
    with writing() as db:
        assert links.first_admin_path(db) is None
        db.execute(update(User).values(is_admin=False))
        path = links.first_admin_path(db)
    browser = site.browser()
    assert browser.get(path).status_code == 200
    assert browser.post(path, data=ANA | {"password": "short"}).status_code == 422
    assert browser.post(path, data=ANA).status_code == 303
    assert browser.get("/new-project").status_code == 200
    assert site.browser().post(path, data=ANA | {"name": "Eve"}).status_code == 404


def test_only_hashes_are_stored(site):
    cookie = signed_in(site).cookies["tamis_session"]
    token = site.admin.http.headers["Authorization"].split()[1]
    with reading() as db:
        assert not {cookie, token} & set(db.scalars(select(Credential.secret_hash)))
        assert db.scalar(select(User.password_hash).filter_by(name="Ana")).startswith("$argon2id$")


def test_wrong_passwords_are_throttled_per_address(site):
    signed_in(site)
    guesser = site.browser(client=("127.0.0.2", 1))
    statuses = [
        guesser.post("/sign-in", data=ANA | {"password": "x"}).status_code for _ in range(6)
    ]
    assert statuses == [401] * 5 + [429]
    assert guesser.post("/sign-in", data=ANA).status_code == 429
    assert site.browser().post("/sign-in", data=ANA | {"name": " ANA"}).status_code == 303


def test_an_account_with_no_password_cannot_be_entered(sqlite_site):
    assert sqlite_site.browser().post("/sign-in", data={"name": "admin"}).status_code == 401


@pytest.mark.parametrize("target", ["//example.org/x", "https://example.org/x", "/\\/x", "x"])
def test_signing_in_leads_only_to_this_server(sqlite_site, target):
    signed_in(sqlite_site)
    response = sqlite_site.browser().post("/sign-in", data=ANA | {"next": target})
    assert response.headers["location"] == "/x"


def test_writes_need_the_csrf_token_and_our_origin(sqlite_site):
    browser = signed_in(sqlite_site)
    csrf = {"csrf": browser.get("/session").json()["csrf"]}
    assert browser.post("/account/tokens").status_code == 403
    assert browser.post("/account/tokens", data={"csrf": "é"}).status_code == 403
    foreign = {"Origin": "https://example.org"}
    assert browser.post("/account/tokens", data=csrf, headers=foreign).status_code == 403
    assert sqlite_site.browser().post("/sign-in", data=ANA, headers=foreign).status_code == 403
    assert browser.post("/account/tokens", data=csrf).status_code == 200


def test_signing_out_ends_the_session_on_the_server(site):
    browser = signed_in(site)
    cookie = browser.cookies["tamis_session"]
    browser.post("/sign-out", data={"csrf": browser.get("/session").json()["csrf"]})
    assert site.browser(cookies={"tamis_session": cookie}).get("/").status_code == 303


def test_behind_an_https_proxy_links_and_cookies_follow_the_public_url(sqlite_site, configure):
    configure(public_url="https://tamis.example.org/")
    origin = {"Origin": "https://tamis.example.org"}
    response = sqlite_site.browser().post(password_link(), data=ANA, headers=origin)
    assert {"Secure", "HttpOnly"} <= set(response.headers["set-cookie"].split("; "))
    project = sqlite_site.admin.create()
    page = sqlite_site.admin.http.post(f"/projects/{project}/invitations", data={"role": "admin"})
    assert "https://tamis.example.org/welcome/" in page.text
    assert "only on this computer" not in page.text


def test_an_invitation_admits_its_number_of_people(site):
    project = site.admin.create()
    page = site.admin.http.post(
        f"/projects/{project}/invitations",
        data={"role": "annotator", "people": 2},
        headers={"Host": "127.0.0.1:8000"},
    ).text
    assert "only on this computer" in page
    path = "/welcome/" + page.partition("/welcome/")[2].partition('"')[0]
    names = ("a", "A", "b", "c")
    statuses = [site.browser().post(path, data=ANA | {"name": n}).status_code for n in names]
    assert statuses == [303, 409, 303, 404]
