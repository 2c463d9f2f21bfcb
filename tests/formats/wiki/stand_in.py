"""A wiki on the loopback interface that answers as the MediaWiki Action API is documented to.

It follows API:Query, API:Revisions, API:Categorymembers, API:Siteinfo, API:Continue,
Manual:Maxlag parameter and the User-Agent policy, in `formatversion=2` only.

    with StandInWiki({"Ebro": "The Ebro is a river."}) as wiki:
        fetch_articles(wiki.address, titles=["Ebro"], contact="ana@example.org")
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

NAMESPACES = {
    "en": {0: "", 1: "Talk", 6: "File", 14: "Category"},
    "ca": {0: "", 1: "Discussió", 6: "Fitxer", 14: "Categoria"},
}


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    parameters: dict
    user_agent: str


def api_error(code, info, **headers):
    body = {"error": {"code": code, "info": info}}
    return Reply(body, headers={"MediaWiki-API-Error": code, **headers})


def lagged(seconds=5):
    headers = {"Retry-After": str(seconds), "X-Database-Lag": "7"}
    return api_error("maxlag", "Waiting for db1: 7 seconds lagged.", **headers)


HANG_UP = Reply(status=0)


@dataclass
class StandInWiki:
    pages: dict
    """Wikitext by title. "#REDIRECT [[Title]]" makes a redirect."""
    categories: dict = field(default_factory=dict)
    """Titles by category name, without its prefix."""
    language: str = "en"
    api_path: str = "/w/api.php"
    members_per_reply: int = 500
    texts_per_reply: int = 50
    """Stands for the limit on a reply's size."""
    script: list = field(default_factory=list)
    """Replies to give first, in order; None lets a request through."""
    requests: list = field(default_factory=list)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.wiki = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, target, user_agent):
        url = urlsplit(target)
        asked = dict(parse_qsl(url.query))
        self.requests.append(Request(url.path, asked, user_agent))
        if self.script and (scripted := self.script.pop(0)):
            return scripted
        if len(target) > 8000:
            return Reply("URI too long", 414)
        if url.path != self.api_path:
            return Reply("<html>Not found</html>", 404)
        if not re.search(r"\(.*[@:].*\)", user_agent):
            return Reply("Please set a user-agent with contact information.", 403)
        if [asked.get(k) for k in ("action", "format", "formatversion")] != ["query", "json", "2"]:
            return Reply("<html>MediaWiki API help</html>")
        if asked.get("meta") == "siteinfo":
            return self._siteinfo()
        if asked.get("list") == "categorymembers":
            return self._members(asked)
        return self._revisions(asked)

    def _siteinfo(self):
        names = NAMESPACES[self.language]
        query = {
            "general": {"sitename": "Stand-in", "lang": self.language, "server": self.address},
            "namespaces": {str(key): {"id": key, "name": name} for key, name in names.items()},
        }
        return Reply({"batchcomplete": True, "query": query})

    def _namespace(self, title):
        for names in (NAMESPACES[self.language], NAMESPACES["en"]):
            for key, name in names.items():
                if name and title.startswith(f"{name}:"):
                    return key
        return 0

    def _members(self, asked):
        if self._namespace(asked["cmtitle"]) != 14:
            return api_error("invalidcategory", "The category name you entered is not valid.")
        members = [
            {"ns": self._namespace(title), "title": title}
            for title in self.categories.get(asked["cmtitle"].partition(":")[2], [])
        ]
        if "cmnamespace" in asked:
            members = [row for row in members if str(row["ns"]) == asked["cmnamespace"]]
        start = int(asked.get("cmcontinue", "page|0").split("|")[1])
        end = start + min(int(asked.get("cmlimit", 10)), self.members_per_reply)
        body = {"batchcomplete": True, "query": {"categorymembers": members[start:end]}}
        if end < len(members):
            body["continue"] = {"cmcontinue": f"page|{end}", "continue": "-||"}
        return Reply(body)

    def _revisions(self, asked):
        titles = asked["titles"].split("|")
        if len(titles) > 50:
            return api_error("toomanyvalues", 'Too many values supplied for parameter "titles".')
        query = {}
        resolved = dict.fromkeys(self._resolve(title, asked, query) for title in titles)
        query["pages"] = [self._page(title) for title in resolved]
        start = int(asked.get("rvcontinue", "0|0").split("|")[0])
        waiting = sorted(
            (page for page in query["pages"] if page.get("pageid", -1) >= start),
            key=lambda page: page["pageid"],
        )
        for page in waiting[: self.texts_per_reply]:
            content = {"contentmodel": "wikitext", "content": self.pages[page["title"]]}
            shape = {"slots": {"main": content}} if asked.get("rvslots") == "main" else content
            page["revisions"] = [{"revid": 1000 + page["pageid"], "parentid": 0, **shape}]
        if rest := waiting[self.texts_per_reply :]:
            more = {"rvcontinue": f"{rest[0]['pageid']}|0", "continue": "||"}
            return Reply({"continue": more, "query": query})
        return Reply({"batchcomplete": True, "query": query})

    def _resolve(self, typed, asked, query):
        title = typed.partition("#")[0].replace("_", " ")
        title = title[:1].upper() + title[1:]
        if title != typed:
            query.setdefault("normalized", []).append({"from": typed, "to": title})
        redirect = re.match(r"#REDIRECT \[\[(.+?)\]\]", self.pages.get(title, ""))
        if redirect and "redirects" in asked:
            query.setdefault("redirects", []).append({"from": title, "to": redirect[1]})
            return redirect[1]
        return title

    def _page(self, title):
        if re.search(r"[<>\[\]{}]", title):
            return {"title": title, "invalidreason": "It has invalid characters.", "invalid": True}
        page = {"ns": self._namespace(title), "title": title}
        if title not in self.pages:
            return page | {"missing": True}
        return page | {"pageid": list(self.pages).index(title) + 1}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.wiki.answer(self.path, self.headers.get("User-Agent", ""))
        if reply is HANG_UP:
            return
        is_page = isinstance(reply.body, str)
        body = (reply.body if is_page else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
