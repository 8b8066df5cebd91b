"""Short-lived tokens, which stand in for a key inside an app.

A token is `est1.<expiry>.<nonce>.<signature>`, signed with the key that it was traded for. So any
replica that has the key accepts it, nothing is stored, and removing the key revokes its tokens.
"""

import hmac
import re
import secrets
import time

from earscape.errors import UnauthorizedError

_TOKEN = re.compile(r"(?P<claims>est1\.(?P<expiry>[0-9]{1,12})\.[0-9a-f]{16})\.(?P<mac>[0-9a-f]+)")


def issue(secret: str, expiry_s: int) -> str:
    """Return a token of a key, valid until a Unix time."""
    claims = f"est1.{expiry_s}.{secrets.token_hex(8)}"
    return f"{claims}.{_sign(claims, secret)}"


def verify(token: str, secret: str) -> bool:
    """Return whether a text is a token of this key.

    Raises:
        UnauthorizedError: It is one, but it has expired.
    """
    found = _TOKEN.fullmatch(token)
    if not (found and hmac.compare_digest(found["mac"], _sign(found["claims"], secret))):
        return False
    if int(found["expiry"]) <= time.time():
        raise UnauthorizedError("The token has expired; get a new one from POST /v1/tokens.")
    return True


def _sign(claims: str, secret: str) -> str:
    return hmac.new(secret.encode(), claims.encode(), "sha256").hexdigest()
