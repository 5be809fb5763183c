"""Runs an author's function for a call."""

import asyncio
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..calls.call import Call
from ..calls.context import Context
from ..calls.failures import is_authored, package_of
from ..loop.threads import ThreadPool
from ..protocol import json
from ..protocol.content import Result
from ..protocol.errors import BadArguments, CallerError, SetupError
from ..protocol.json import Object
from . import docstrings, hints
from .asks import AskedParameter, answers_for, ask_of
from .faults import Misfit
from .signature import Signature, naming
from .yielded import Pieces

if TYPE_CHECKING:
    from .supplied import SuppliedSignature


class Function:
    """A function, method, partial or callable object, read once at registration."""

    def __init__(self, function: Callable[..., Any], input_schema: Object | None = None) -> None:
        if not callable(function):
            raise SetupError(f"{function!r} is not a function.")
        source, fixed = _source_of(function)
        written = inspect.signature(function)
        parameters = [parameter for name, parameter in written.parameters.items() if name not in fixed]
        self.name: str = getattr(function, "__name__", None) or getattr(source, "__name__", "")
        if self.name == "__call__":
            self.name = source.__qualname__.split(".")[-2]
        self.description, notes = docstrings.split(
            _docstring_of(function, source), inspect.signature(source).parameters
        )
        self.returns = _return_hint(written, source)
        self._function = function
        self._packages = {package_of(source.__module__)}
        self._positional = [p for p in parameters if p.kind is p.POSITIONAL_ONLY]
        self._defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self._context_name: str | None = None
        self._asked: list[AskedParameter] = []
        arguments = [read for p in parameters if (read := self._read(p, source, notes.get(p.name)))]
        self.signature: Signature | SuppliedSignature
        if input_schema is None:
            self.signature = Signature(arguments, self.name, notes, self._packages)
        else:
            from . import supplied

            reserved = written.parameters.keys() - {parameter.name for parameter in arguments}
            self.signature = supplied.SuppliedSignature(input_schema, arguments, self.name, reserved)
        is_async = any(
            inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)
            for each in (function, type(function).__call__)
        )
        self._threads = None if is_async else ThreadPool(self.name)

    async def run(self, call: Call, arguments: Object, finish: Callable[[Any], Result[Any]]) -> Result[Any]:
        """Check the arguments, run the body, and make a result of its value with `finish`."""
        try:
            keywords = self.signature.bind(arguments)
        except Misfit as misfit:
            faults = [{"path": json.pointer(where), "problem": what} for where, what in misfit.faults]
            message = f"{json.brief(call.name)} did not run, because of its arguments:\n{misfit}"
            raise BadArguments(message, hint="Correct these and try again.", data={"faults": faults}) from None
        if self._asked:
            keywords |= answers_for(self._asked, call, self._defaults | keywords)
        context = Context(call) if self._context_name or self._threads else None
        if self._context_name:
            keywords[self._context_name] = context
        positional = [keywords.pop(p.name, p.default) for p in self._positional] if self._positional else ()
        try:
            if self._threads is None:
                value = self._function(*positional, **keywords)
            else:
                work = functools.partial(self._in_thread, call, context, positional, keywords, finish)
                value = await self._threads.run(call.exchange.loop, work)
                if isinstance(value, Result):
                    return value
            if not hasattr(type(value), "__anext__"):
                value = await value
            if hasattr(type(value), "__next__") or hasattr(type(value), "__anext__"):
                value = await Pieces(call.exchange.progress).gather_async(value)
            return finish(value)
        except asyncio.CancelledError:
            if context is not None:
                context.cancelled = True
            raise
        except ValueError as error:
            if str(error) and is_authored(error, self._packages):
                raise CallerError(str(error)) from error
            raise

    def _in_thread(self, call: Call, context: Any, positional: Any, keywords: Object, finish: Any) -> Any:
        """The result; or, from a plain decorator around async code, what is left for the loop to do."""
        value = self._function(*positional, **keywords)
        if hasattr(type(value), "__await__") or hasattr(type(value), "__anext__"):
            return value
        if hasattr(type(value), "__next__"):
            value = Pieces(call.exchange.progress).gather(value, context)
        return finish(value)

    def _read(self, parameter: inspect.Parameter, source: Any, note: str | None) -> inspect.Parameter | None:
        """The parameter with its hint resolved, unless it is one that no argument fills."""
        with naming(parameter, self.name):
            hint = Any if parameter.annotation is parameter.empty else hints.resolve(parameter.annotation, source)
            if Context in hints.members(hint):
                self._context_name = parameter.name
            elif ask := ask_of(hint, parameter.default):
                self._asked.append(AskedParameter(parameter, hint, ask, note, self._packages))
            else:
                return parameter.replace(annotation=hint)
        return None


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
