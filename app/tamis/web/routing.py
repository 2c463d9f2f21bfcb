"""Routes that declare who may use them, and run in one transaction.

A handler takes `visit` first, and then what FastAPI parses for it. The transaction opens and
commits on the handler's own thread, before any reply is sent.
"""

import inspect
from collections.abc import Callable, Coroutine
from functools import partial, partialmethod, wraps
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.routing import APIRoute
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.web.access import Access, ProjectVisit, Visit, admit, refuse_forgery
from tamis.web.threads import at_the_door, in_turn

API_PREFIX = "/api/v1"

PathId = Annotated[int, Path(ge=1, lt=2**63)]
Handler = Callable[..., Any]

_LARGEST_BODY, _LARGEST_PUBLIC_BODY = 32 * 1024**2, 64 * 1024
_MULTIPART_OVERHEAD = 16 * 1024


class _BoundedRequest(Request):
    def __init__(self, request: Request, most_bytes: int) -> None:
        # FastAPI lets only its own kind of error out of reading a body.
        refusal = HTTPException(413, f"This is larger than the limit of {most_bytes:,} bytes.")
        if int(request.headers.get("content-length", 0)) > most_bytes + _MULTIPART_OVERHEAD:
            raise refusal
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            if received > most_bytes + _MULTIPART_OVERHEAD:
                raise refusal
            return message

        super().__init__(request.scope, receive)

    async def json(self) -> Any:
        # Unlike the standard parser, this refuses NaN and lone surrogates.
        return orjson.loads(await self.body())


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        endpoint: Any = self.endpoint

        async def guarded(request: Request) -> Response:
            most_bytes = _LARGEST_PUBLIC_BODY if endpoint.rule == Access.PUBLIC else _LARGEST_BODY
            if endpoint.takes_file:
                most_bytes = config().max_upload_bytes
            request = _BoundedRequest(request, most_bytes)
            visit = request.state.visit = await at_the_door(partial(admit, request, endpoint.rule))
            if request.method != "GET":
                await refuse_forgery(visit)
            return await handle(request)

        return guarded


def _in_transaction(handler: Handler, path: str, takes_turns: bool) -> Any:
    signature = inspect.signature(handler)
    parameters = list(signature.parameters.values())[1:]
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters.append(inspect.Parameter("request", keyword, annotation=Request))
    if "{project_id}" in path:
        parameters.append(inspect.Parameter("project_id", keyword, annotation=PathId))

    def serve(visit: Visit, arguments: dict[str, Any], db: Session) -> Any:
        visit.db = db
        db.add_all([visit.user] if visit.user else [])
        if isinstance(visit, ProjectVisit):
            db.add_all([visit.project, visit.member])
        return handler(visit, **arguments)

    def serve_alone(visit: Visit, arguments: dict[str, Any]) -> Any:
        with reading() if visit.request.method == "GET" else writing() as db:
            return serve(visit, arguments, db)

    @wraps(handler)
    async def endpoint(*, request: Request, project_id: int = 0, **arguments: Any) -> Any:
        visit = request.state.visit
        if takes_turns:
            return await in_turn(visit.project.id, partial(serve, visit, arguments))
        return await run_in_threadpool(serve_alone, visit, arguments)

    endpoint.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return endpoint


class Router:
    def __init__(self, **options: Any) -> None:
        self.routes = APIRouter(route_class=GuardedRoute, **options)
        self.is_busy = False

    def _route(
        self,
        method: str,
        path: str,
        rule: Access,
        *,
        takes_file: bool = False,
        takes_turns: bool = False,
        **options: Any,
    ) -> Callable[[Handler], Handler]:
        """`takes_turns` is for what a whole team asks of one project at once."""

        def register(handler: Handler) -> Handler:
            endpoint = _in_transaction(handler, path, takes_turns)
            self.is_busy |= takes_turns
            endpoint.rule, endpoint.takes_file = rule, takes_file
            self.routes.add_api_route(path, endpoint, methods=[method], **options)
            return handler

        return register

    get = partialmethod(_route, "GET")
    post = partialmethod(_route, "POST")
    put = partialmethod(_route, "PUT")
    patch = partialmethod(_route, "PATCH")
    delete = partialmethod(_route, "DELETE")


def page_router() -> Router:
    return Router(include_in_schema=False)


def api_router(topic: str) -> Router:
    return Router(prefix=API_PREFIX, tags=[topic])
