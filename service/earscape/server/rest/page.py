"""The page, its files, and the spectrogram that it draws."""

import base64
import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from earscape.features.overview import OVERVIEW_FEATURES
from earscape.server.dataplane import DataPlane
from earscape.server.rest.admitted import admitted
from earscape.server.rest.upload import uploaded
from earscape.server.series import SPECTROGRAM
from earscape.server.tickets import Ticket

_FILES = Path(__file__).parent / "static"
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
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
}


def add_page(app: FastAPI, plane: DataPlane) -> None:
    """Serve the page. It holds no secret, and so needs no key."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        headers = {"content-security-policy": _POLICY, "cache-control": "no-cache"}
        return FileResponse(_FILES / "index.html", headers=headers)

    # A browser could draw this itself only by decoding an hour of audio into memory at once.
    async def spectrogram(request: Request, ticket: Ticket) -> Response:
        async with uploaded(request, ticket, plane.settings) as file:
            overview = await plane.work(ticket, lambda: plane.engine.overview(file))
        shades = base64.b64encode(overview.shades()).decode()
        return JSONResponse(
            {"bands": OVERVIEW_FEATURES.bands, "column_s": overview.column_s, "shades": shades}
        )

    app.add_route("/web/spectrogram", admitted(plane, SPECTROGRAM, spectrogram), ["POST"])
    app.mount("/web", StaticFiles(directory=_FILES))
