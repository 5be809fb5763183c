"""Parameters that the user fills in, before the body starts."""

import inspect
import re
from collections.abc import Container, Mapping
from typing import Any

from ..calls.call import Call
from ..calls.questions import Answer, Ask, InputRequired
from ..protocol import json
from ..protocol.asking import ELICIT
from ..protocol.errors import CallerError
from ..protocol.json import Object
from ..protocol.shapes import present
from . import forms, hints
from .adapters import adapt
from .describe import default_of
from .faults import Misfit


def ask_of(hint: Any, default: Any) -> Ask | None:
    return next((each for each in (default, *hints.extras(hint)) if isinstance(each, Ask)), None)


def filled(message: str, arguments: Mapping[str, Any]) -> str:
    """From arguments as JSON data, which read the same in every round and process."""

    def fill(found: re.Match[str]) -> str:
        value = arguments.get(found[1], found[0])
        return value if isinstance(value, str) else json.encode(value).decode()

    return re.sub(r"\{(\w+)\}", fill, message)


def refusal(call: Call, answer: Answer) -> CallerError:
    what = "declined" if answer.action == "decline" else "dismissed"
    return CallerError(
        f"{json.brief(call.exchange.name)} did not run: the user {what} its question.",
        hint="Do not try again unless the user asks.",
        data={"action": answer.action},
        no_effect=True,
    )


class AskedParameter:
    def __init__(self, parameter: inspect.Parameter, ask: Ask, note: str | None, packages: Container[str]) -> None:
        hint = parameter.annotation
        has_default = parameter.default not in (parameter.empty, ask, None)
        extra = present(description=note) | (default_of(parameter.default) if has_default else {})
        self.name = parameter.name
        self._ask = ask
        self._form = forms.form(hint, extra)
        self._build = adapt(hint, packages).build
        self._is_optional = type(None) in hints.members(hint)

    def question(self, arguments: Mapping[str, Any]) -> forms.Question:
        message = filled(self._ask.message, arguments)
        if self._ask.url is None:
            return forms.form_question(message, self._form, must_be_asked=True)
        return forms.Question(ELICIT, {"mode": "url", "message": message, "url": self._ask.url}, None, True)

    def value(self, answer: Answer, call: Call) -> Any:
        if answer.action != "accept":
            if self._is_optional:
                return None
            raise refusal(call, answer)
        if self._ask.url is not None:
            return True
        try:
            return self._build(answer.value) if self._build else answer.value
        except Misfit as misfit:
            raise CallerError(
                f"{json.brief(call.name)} did not run, because of the user's answer:\n{misfit}",
                hint="Tell the user, and call it again to ask anew.",
            ) from None


def answers_for(parameters: list[AskedParameter], call: Call, arguments: Mapping[str, Any]) -> Object:
    """The value of each parameter. Raises InputRequired for those whose question is still open."""
    values, open_questions = {}, {}
    for parameter in parameters:
        question, answer = parameter.question(arguments), call.exchange.answers.get(parameter.name)
        if answer is not None and answer.question == question.expected().digest:
            values[parameter.name] = parameter.value(answer, call)
        else:
            open_questions[parameter.name] = question
    if open_questions:
        raise InputRequired(open_questions)
    return values
