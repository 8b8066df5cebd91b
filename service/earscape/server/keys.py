"""API keys."""

import hmac
import re
from collections.abc import Mapping
from urllib.parse import unquote

from earscape.errors import InvalidOptionError, UnauthorizedError
from earscape.settings import Settings


class Keys:
    """Admits anyone if there are no keys."""

    def __init__(self, settings: Settings) -> None:
        keys = [key.get_secret_value() for key in settings.api_keys]
        if settings.api_keys_file:
            listed = settings.api_keys_file.read_text("utf-8-sig", "replace").split()
            if not listed:  # an empty secret must not mean an open door
                raise InvalidOptionError(f"{settings.api_keys_file} holds no key.")
            keys += listed
        if not all(re.fullmatch("[!-~]+", key) for key in keys):
            raise InvalidOptionError("An API key may have printable ASCII characters only.")
        self._keys = [key.encode() for key in keys]

    def __bool__(self) -> bool:
        return bool(self._keys)

    def check(self, headers: Mapping[str, str]) -> None:
        """Refuse a caller whose headers, or gRPC metadata, hold none of the keys."""
        if not self._keys:
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        offered = [
            token.strip() if scheme.lower() == "bearer" else "",
            headers.get("x-api-key", ""),
        ]
        # A browser cannot set a WebSocket's headers, but it can name subprotocols.
        named = re.findall(r"earscape\.key\.([^\s,]+)", headers.get("sec-websocket-protocol", ""))
        offered += [*named, *map(unquote, named)]  # a subprotocol's name cannot have `=` or `/`
        if not any(hmac.compare_digest(o.encode(), key) for o in offered for key in self._keys):
            raise UnauthorizedError(
                "The API key is missing or wrong; send it as `Authorization: Bearer KEY`."
            )
