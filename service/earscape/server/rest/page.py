"""The page, its files, and the spectrogram that it draws."""

import base64
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from earscape.features.overview import OVERVIEW_FEATURES
from earscape.server.dataplane import DataPlane
from earscape.server.rest.upload import uploaded, while_connected

_FILES = Path(__file__).parent / "static"
# The browser itself then refuses to load from, or send to, anywhere else.
_POLICY = (
    "default-src 'self'; media-src blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)


def add_page(app: FastAPI, plane: DataPlane) -> None:
    """Serve the page. It holds no secret, and so needs no key."""

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        headers = {"content-security-policy": _POLICY, "cache-control": "no-cache"}
        return FileResponse(_FILES / "index.html", headers=headers)

    # A browser could draw this itself only by decoding an hour of audio into memory at once.
    @app.post("/web/spectrogram", include_in_schema=False)
    async def spectrogram(request: Request) -> Response:
        async with (
            plane.request("rest", "spectrogram", request.headers, request.scope["request_id"]),
            uploaded(request, plane.settings) as file,
        ):
            overview = await while_connected(
                request, plane.work(lambda: plane.engine.overview(file))
            )
        shades = base64.b64encode(overview.shades()).decode()
        return JSONResponse(
            {"bands": OVERVIEW_FEATURES.bands, "column_s": overview.column_s, "shades": shades}
        )

    app.mount("/web", StaticFiles(directory=_FILES))
