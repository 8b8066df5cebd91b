"""The file in a multipart form."""

from collections.abc import AsyncIterator, Callable
from email.message import Message
from pathlib import PureWindowsPath

from python_multipart import MultipartParser
from python_multipart.multipart import parse_options_header

from earscape.errors import InvalidOptionError

_DISPOSITION = b"content-disposition"


def file_name_in(disposition: str) -> str | None:
    """Return the file's name in a `Content-Disposition` header, without any folders."""
    header = Message()
    header["content-disposition"] = disposition.encode("latin-1").decode(errors="replace")
    return PureWindowsPath(header.get_filename("")).name or None


async def form_file(
    content_type: str, body: AsyncIterator[bytes], on_name: Callable[[str | None], None]
) -> AsyncIterator[bytes]:
    """Yield the content of a form's one field, `file`, as it arrives, then report its name.

    Raises:
        InvalidOptionError: The form is malformed, or has other fields.
    """
    _, parameters = parse_options_header(content_type)
    form = _Form()
    try:
        parser = MultipartParser(
            parameters.get(b"boundary", b""),
            {
                "on_header_field": form.add_to_headers,
                "on_header_value": form.add_to_headers,
                "on_header_end": form.end_header,
                "on_headers_finished": form.begin_content,
                "on_part_data": form.add_content,
                "on_end": form.end,
            },
        )
        async for piece in body:
            parser.write(piece)
            while form.content:
                yield form.content.pop(0)
    except ValueError as error:
        raise _unreadable() from error
    if not (form.has_file and form.ended):
        raise _unreadable()
    on_name(file_name_in(form.disposition))


class _Form:
    """The parser's callbacks."""

    def __init__(self) -> None:
        self.content: list[bytes] = []
        self.disposition = ""
        self.has_file = False
        self.ended = False
        self._header = b""
        self._field_name: bytes | None = None

    def add_to_headers(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def end_header(self) -> None:
        if self._header.lower().startswith(_DISPOSITION):
            self.disposition = self._header[len(_DISPOSITION) :].decode("latin-1")
            _, parameters = parse_options_header(self.disposition)
            self._field_name = parameters.get(b"name")
        self._header = b""

    def begin_content(self) -> None:
        # An option in the form would otherwise be ignored without a word.
        if self.has_file or self._field_name != b"file":
            raise InvalidOptionError(
                "A multipart form must have one field, `file`, that holds a file "
                "(curl -F file=@clip.wav); options go in the query string."
            )
        self.has_file = True

    def add_content(self, data: bytes, start: int, end: int) -> None:
        self.content.append(data[start:end])

    def end(self) -> None:
        self.ended = True


def _unreadable() -> InvalidOptionError:
    return InvalidOptionError("The multipart form cannot be read; send one file as `file`.")
