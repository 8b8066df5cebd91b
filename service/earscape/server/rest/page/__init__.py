"""The page: its files, and the routes that tell it what to show.

The page computes nothing about a recording. It holds the audio and the task's result, and sends
either one back for whatever it needs, since the server keeps neither.
"""

import mimetypes
from os import PathLike, stat_result
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from earscape.server.dataplane import DataPlane
from earscape.server.rest.page.audio_routes import add_audio_routes
from earscape.server.rest.page.result_routes import add_result_routes

_FILES = Path(__file__).parents[1] / "static"
# The browser itself then refuses to load from, or send to, anywhere else.
_POLICY = (
    "default-src 'self'; media-src blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
# Python takes these from Windows's registry, where other programs often set .js to plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def add_page(app: FastAPI, plane: DataPlane) -> None:
    """Serve the page. Its files hold no secret, and so need no key."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        headers = {"content-security-policy": _POLICY, "cache-control": "no-cache"}
        return FileResponse(_FILES / "index.html", headers=headers)

    add_audio_routes(app, plane)
    add_result_routes(app, plane)
    app.mount("/web", _RevalidatedFiles(directory=_FILES))


class _RevalidatedFiles(StaticFiles):
    """Files that a browser checks before each use, so that it never mixes two releases' modules."""

    def file_response(
        self,
        full_path: str | PathLike[str],
        stat_result: stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        response.headers["cache-control"] = "no-cache"
        return response
