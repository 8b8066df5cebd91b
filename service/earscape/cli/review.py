"""`earscape review`."""

from contextlib import closing
from typing import Annotated

import typer

from earscape.cli.adapt import adapt_to
from earscape.cli.flags import Registry
from earscape.cli.shared import given
from earscape.cli.store import Host, NoAuth, StoreFolder
from earscape.errors import InvalidOptionError

app = typer.Typer()


@app.command()
def review(
    store: StoreFolder,
    host: Host = None,
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8001,
    models: Registry = None,
    no_auth: NoAuth = False,
) -> None:
    """Serve a page to listen to a store's events, correct them, and adapt the model."""
    from earscape.cli.store_server import StoreServer
    from earscape.engine import Engine
    from earscape.models.adaptation import Adaptation
    from earscape.monitor.review.app import create_review_app
    from earscape.monitor.store import Store
    from earscape.observability import logs
    from earscape.settings import Settings

    def adapt(model: str, name: str) -> Adaptation:
        try:
            return adapt_to(store, model, name, models)
        except ModuleNotFoundError as error:  # the container image has only what serving needs
            raise InvalidOptionError(
                f"Adapting needs the package {error.name}, which is not installed here."
            ) from error

    with closing(Store(store)) as opened:
        if models:
            models.mkdir(parents=True, exist_ok=True)
        settings = given(Settings, host=host, models=models, no_auth=no_auth or None)
        logs.configure(settings.log_format)
        server = StoreServer(settings, port)
        page = create_review_app(opened, Engine(settings), adapt)
        server.serve(page, f"Review {opened.folder} at {server.url}")
