"""The routes for operators and back ends: probes, metrics, models and tokens."""

import asyncio
import time
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.routing import Route

from earscape.errors import InvalidOptionError
from earscape.models.catalogue import Catalogue
from earscape.server import tokens
from earscape.server.dataplane import DataPlane
from earscape.server.rest.openapi import keyed_route
from earscape.server.rest.problems import problem


class Token(BaseModel):
    """What an app sends in place of a key."""

    token: str
    expires_at: datetime = Field(description="A call or stream that began before then goes on.")


def add_operations(app: FastAPI, plane: DataPlane) -> None:
    """Add the routes to the service."""

    @app.get("/v1/models", operation_id="models", **keyed_route())
    async def models(request: Request) -> Catalogue:
        """List every model, with its labels, figures and licence, or with what is wrong with it."""
        plane.keys.check(request.headers)
        return plane.engine.models()

    @app.post("/v1/tokens", operation_id="token", **keyed_route(InvalidOptionError))
    async def token(
        request: Request,
        response: Response,
        lifetime_s: Annotated[int, Query(ge=1, le=86400)] = 900,
    ) -> Token:
        """Trade a key for a short-lived token, which every replica with that key accepts."""
        key = plane.keys.check_key(request.headers)
        expiry_s = int(time.time()) + lifetime_s
        response.headers["cache-control"] = "no-store"
        return Token(
            token=tokens.issue(key.secret if key else "", expiry_s),
            expires_at=datetime.fromtimestamp(expiry_s, UTC),
        )

    if plane.settings.metrics_port is None:

        @app.get("/metrics", include_in_schema=False)
        async def metrics(request: Request) -> Response:
            plane.keys.check_key(request.headers)
            return await _metrics(plane)

    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """Answer while the process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", operation_id="readiness", responses={503: {"description": "`not_ready`"}})
    async def readiness() -> Response:
        """Answer with 200 while the required models are valid and the server is not stopping."""
        if cause := plane.why_not_ready():
            return problem(HTTPStatus.SERVICE_UNAVAILABLE, "not_ready", cause)
        return JSONResponse({"status": "ready"})


def create_metrics_app(plane: DataPlane) -> Starlette:
    """Return the app for `metrics_port`, which has `/metrics` alone and asks for no key."""

    async def metrics(_: Request) -> Response:
        return await _metrics(plane)

    return Starlette(routes=[Route("/metrics", metrics)])


async def _metrics(plane: DataPlane) -> Response:
    text = await asyncio.to_thread(generate_latest, plane.exposition)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
