"""API keys, their names, and the file that holds them."""

import hmac
import logging
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from earscape.errors import InvalidOptionError, UnauthorizedError
from earscape.server import tokens
from earscape.settings import Settings

NO_KEY = "none"
_UNNAMED = "unnamed"
_LINE = re.compile(r"(?:(?P<name>[\w.@-]{1,64}):\s+)?(?P<secret>\S+)")

_log = logging.getLogger("earscape")


class Key(NamedTuple):
    """A key. Its name is for metrics and logs."""

    name: str
    secret: str


class Keys:
    """The keys of the settings and of their file. With none configured, anyone is admitted."""

    def __init__(self, settings: Settings) -> None:
        """Read the keys.

        Raises:
            InvalidOptionError: A key is malformed, or the file holds none.
        """
        self._file = settings.api_keys_file
        self._fixed = [_checked(_UNNAMED, key.get_secret_value()) for key in settings.api_keys]
        self._text = self._read()
        listed = self._parse(self._text)
        if self._file and not listed:  # an empty secret must not mean an open door
            raise InvalidOptionError(f"{self._file} holds no key.")
        self._keys = listed + self._fixed
        self._applied = self._text
        self.required = bool(self._keys)

    @property
    def names(self) -> set[str]:
        """The names that `check` can return."""
        return {key.name for key in self._keys} or {NO_KEY}

    def refresh(self) -> bool:
        """Read the file again, and return whether the keys changed.

        A text counts once two calls in a row have read it, since the file may be half written.
        """
        earlier = self._text
        try:
            self._text = self._read()
        except OSError:
            self._text = ""  # removing the file revokes its keys
        if self._text != earlier or self._text == self._applied:
            return False
        self._applied = self._text
        try:
            self._keys = self._parse(self._text) + self._fixed
        except InvalidOptionError as error:
            _log.error("%s The keys stay as they were.", error)
            return False
        _log.info("The file of keys changed; there are %d keys now.", len(self._keys))
        return True

    def check(self, headers: Mapping[str, str]) -> str:
        """Return the name of the key that headers or gRPC metadata hold, or hold a token of.

        Raises:
            UnauthorizedError: They hold neither.
        """
        if not self.required:
            return NO_KEY
        for offered in _offered(headers):
            for key in self._keys:
                if _equal(offered, key.secret) or tokens.verify(offered, key.secret):
                    return key.name
        raise _refusal()

    def check_key(self, headers: Mapping[str, str]) -> Key | None:
        """Like `check`, but a token will not do. Return None if no key is required."""
        if not self.required:
            return None
        for offered in _offered(headers):
            for key in self._keys:
                if _equal(offered, key.secret):
                    return key
        raise _refusal()

    def _read(self) -> str:
        return self._file.read_text("utf-8-sig", "replace") if self._file else ""

    def _parse(self, text: str) -> list[Key]:
        keys = []
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if not line or re.match(r"#+(\s|$)", line):
                continue
            if not (found := _LINE.fullmatch(line)):
                raise InvalidOptionError(
                    f"Line {number} of {self._file} must be `KEY` or `name: KEY`."
                )
            keys.append(_checked(found["name"] or _UNNAMED, found["secret"]))
        return keys


def _checked(name: str, secret: str) -> Key:
    if not re.fullmatch("[!-~]+", secret):
        raise InvalidOptionError("An API key may have printable ASCII characters only.")
    return Key(name, secret)


def _offered(headers: Mapping[str, str]) -> list[str]:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    offered = [bearer.strip() if scheme.lower() == "bearer" else "", headers.get("x-api-key", "")]
    # A browser cannot set a WebSocket's headers, but it can name a subprotocol.
    if named := re.search(r"earscape\.key\.([^\s,]+)", headers.get("sec-websocket-protocol", "")):
        offered += [named[1], unquote(named[1])]  # a subprotocol's name cannot have `=` or `/`
    return [text for text in offered if text]


def _equal(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())


def _refusal() -> UnauthorizedError:
    return UnauthorizedError(
        "The API key is missing or wrong; send it as `Authorization: Bearer KEY`."
    )
