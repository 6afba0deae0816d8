"""Typer loads pydantic to convert any option, which takes 40 ms. Plainly valid values skip that."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption


class QuickCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _quicken(self.get_params(ctx))
        return super().parse_args(ctx, args)


class QuickGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _quicken(self.get_params(ctx))
        return super().parse_args(ctx, args)


def _quicken(parameters: Iterable[object]) -> None:
    for one in parameters:
        if isinstance(one, TyperArgument | TyperOption):
            one.process_value = partial(_value, one, one.process_value)  # type: ignore[method-assign]


def _value(
    parameter: TyperArgument | TyperOption, convert: Callable[[Any, Any], Any], context: Any, typed: Any
) -> Any:
    """Whatever is in doubt goes to Typer, which also words the errors."""
    wanted = parameter.type_descriptor
    if not parameter.required and typed == parameter.default:
        return typed
    if isinstance(typed, str):
        if wanted.annotation is str or typed in (wanted.choices or ()):
            return typed
        is_count = wanted.annotation is int and typed.isascii() and typed.isdecimal() and len(typed) < 10
        if is_count and (parameter.min or 0) <= int(typed) and parameter.max is None:
            return int(typed)
    if typed and wanted.annotation == list[str]:
        return list(typed)
    return convert(context, typed)
