"""The image's health check: exit with 0 if the service in this container is ready."""

import os
import ssl
import sys
from http import HTTPStatus
from http.client import HTTPConnection, HTTPSConnection

port = int(os.environ.get("EARSCAPE_PORT") or 8000)
if os.environ.get("EARSCAPE_TLS_CERT"):
    # The certificate names the public host, and this request never leaves the container.
    trusting = ssl.create_default_context()
    trusting.check_hostname = False
    trusting.verify_mode = ssl.CERT_NONE
    connection = HTTPSConnection("127.0.0.1", port, timeout=5, context=trusting)
else:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status != HTTPStatus.OK)
