"""Runs an author's function for a call."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import Any

from ..calls.call import Call
from ..calls.context import Context
from ..calls.failures import is_authored, package_of
from ..calls.threads import ThreadPool
from ..protocol import json
from ..protocol.content import Result
from ..protocol.errors import BadArguments, CallerError, SetupError
from ..protocol.json import Object
from . import docstrings, hints
from .faults import Misfit
from .signature import Signature


class Function:
    """A function, method, partial or callable object, read once at registration."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise SetupError(f"{function!r} is not a function.")
        source, fixed = _source_of(function)
        written = inspect.signature(function)
        parameters = [parameter for name, parameter in written.parameters.items() if name not in fixed]
        self.name: str = getattr(function, "__name__", None) or getattr(source, "__name__", "")
        if self.name == "__call__":
            self.name = source.__qualname__.split(".")[-2]
        self.description, notes = docstrings.split(_docstring_of(function, source))
        self.returns = _return_hint(written, source)
        self._packages = {package_of(source.__module__)}
        self.signature = Signature(parameters, source, notes, self._packages)
        self._function = function
        self._positional = [p for p in parameters if p.kind is p.POSITIONAL_ONLY]
        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self._threads = None if is_async else ThreadPool(self.name)

    async def run(self, call: Call, arguments: Object, finish: Callable[[Any], Result[Any]]) -> Result[Any]:
        """Check the arguments, run the body, and make a result of its value with `finish`."""
        context = None
        try:
            keywords = self.signature.bind(arguments)
        except Misfit as misfit:
            faults = [{"path": json.pointer(where), "problem": what} for where, what in misfit.faults]
            message = f"{json.brief(call.name)} did not run, because of its arguments:\n{misfit}"
            raise BadArguments(
                message, hint="Correct these and try again.", data={"faults": faults}
            ) from None
        if self.signature.context_name:
            context = keywords[self.signature.context_name] = Context(call)
        positional = [keywords.pop(p.name, p.default) for p in self._positional] if self._positional else ()
        try:
            if self._threads is None:
                return finish(await self._function(*positional, **keywords))

            def work() -> Any:
                value = self._function(*positional, **keywords)
                return value if inspect.isawaitable(value) else finish(value)

            outcome = await self._threads.run(call.exchange.loop, work)
            return (
                outcome if isinstance(outcome, Result) else finish(await outcome)
            )  # a decorated `async def`
        except asyncio.CancelledError:
            if context is not None:
                context.cancelled = True
            raise
        except ValueError as error:
            if str(error) and is_authored(error, self._packages):
                raise CallerError(str(error)) from error
            raise


def _source_of(function: Any) -> tuple[Any, set[str]]:
    """The function as it was written, and the keywords that partials fix, which callers may not change."""
    fixed: set[str] = set()
    while True:
        if isinstance(function, functools.partial):
            fixed |= function.keywords.keys()
            function = function.func
        elif hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        elif inspect.isroutine(function) or inspect.isclass(function):
            return function, fixed
        else:
            function = type(function).__call__


def _docstring_of(function: Any, source: Any) -> str | None:
    is_bare_partial = isinstance(function, functools.partial) and "__doc__" not in vars(function)
    return (None if is_bare_partial else inspect.getdoc(function)) or inspect.getdoc(source)


def _return_hint(signature: inspect.Signature, source: Any) -> Any:
    if signature.return_annotation is signature.empty:
        return Any
    try:
        return hints.resolve(signature.return_annotation, source)
    except NameError:  # such as "pd.DataFrame", with pandas imported in the body
        return Any
