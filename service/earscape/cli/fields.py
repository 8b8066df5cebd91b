"""Flags made from pydantic fields, so that a default and its help are written once."""

import inspect
from collections.abc import Callable, Collection, Iterator
from enum import Enum
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from earscape.errors import validated

Command = Callable[..., None]

_PARSED_BY_TYPER = (bool, int, float, Path, Enum)


def flags_from(
    parameter: str,
    model: type[BaseModel],
    *,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
) -> Callable[[Command], Command]:
    """Return a decorator that replaces one parameter of a command by a flag for each field.

    Args:
        parameter: Gets an instance of `model`, made from the flags that were given.
        model: Whose fields become flags. A field's alias, if it has one, is its flag's name.
        only: The fields to take, if not all.
        without: The fields to leave out.
    """
    fields = {
        name: field
        for name, field in model.model_fields.items()
        if (only is None or name in only) and name not in without
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**flags: Any) -> None:
            values = {name: flags.pop(name) for name in fields}
            given = {name: value for name, value in values.items() if value is not None}
            command(**flags, **{parameter: validated(model, given)})

        def parameters() -> Iterator[inspect.Parameter]:
            for old in inspect.signature(command).parameters.values():
                if old.name == parameter:
                    yield from (_flag(name, field) for name, field in fields.items())
                else:
                    yield old.replace(kind=inspect.Parameter.KEYWORD_ONLY)

        signature = inspect.Signature(list(parameters()))
        with_flags.__signature__ = signature  # type: ignore[attr-defined]
        with_flags.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        return with_flags

    return decorate


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    kind = _flag_type(field.annotation)
    spelling = "--" + (field.serialization_alias or name).replace("_", "-")
    if kind is bool:
        spelling += f"/--no-{spelling[2:]}" if field.default is not False else ""
    default = f"{field.default:g}" if isinstance(field.default, float) else str(field.default)
    option = typer.Option(
        spelling,
        help=(field.description or "").replace("`", ""),
        show_default=False if field.default in (None, False, ()) else default,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _flag_type(annotation: Any) -> Any:
    """Return the type that the command line parses. The rest is text, for pydantic to read."""
    if get_origin(annotation) in {Union, UnionType}:
        return _flag_type(next(arg for arg in get_args(annotation) if arg is not NoneType))
    if get_origin(annotation) is Annotated:
        return _flag_type(get_args(annotation)[0])
    if get_origin(annotation) in {list, Literal}:
        return annotation
    is_class = get_origin(annotation) is None and isinstance(annotation, type)
    return annotation if is_class and issubclass(annotation, _PARSED_BY_TYPER) else str
