"""What a tool, resource or prompt gives back."""

from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Block(Struct, kw_only=True):
    """Content other than plain text. `annotations` may hold `audience`, `priority` and `lastModified`."""

    annotations: dict[str, Any] | None = None


class Text(Block):
    """Text with annotations. Without them, a `str` does."""

    text: str


class Image(Block):
    data: bytes
    mime_type: str = "image/png"


class Audio(Block):
    data: bytes
    mime_type: str = "audio/wav"


class EmbeddedResource(Block):
    """A resource together with its text or bytes."""

    uri: str
    content: str | bytes
    mime_type: str | None = None


class ResourceLink(Block):
    """Points to a resource that the client may read."""

    uri: str
    name: str | None = None
    description: str | None = None
    mime_type: str | None = None
    size: int | None = None


class Message(Struct):
    """One turn of a prompt."""

    content: str | Block
    role: Literal["user", "assistant"] = "user"


Content = str | Block | Message


class Result(Generic[T]):
    """The outcome of a call. Return one to write both halves by hand; `Result[T]` publishes T's schema.

    Args:
        content: The half for reading: text, a block, or a list of them.
        structured: The half for programs.
        is_error: Whether the tool failed.
        meta: Sent as `_meta`, for client programs.
    """

    __slots__ = ("content", "is_error", "meta", "structured")

    def __init__(
        self,
        content: Content | list[Any] | tuple[Content, ...] = (),
        structured: T | None = None,
        *,
        is_error: bool = False,
        meta: dict[str, Any] | None = None,
    ) -> None:
        self.content: list[Content] = list(content) if isinstance(content, (list, tuple)) else [content]
        self.structured = structured
        self.is_error = is_error
        self.meta = meta

    @property
    def text(self) -> str:
        """All the text in the content."""
        return "\n".join(text for part in self.content if (text := _text_of(part)) is not None)

    def __repr__(self) -> str:
        return f"Result({self.content!r}, {self.structured!r}, is_error={self.is_error}, meta={self.meta!r})"


def _text_of(part: Content) -> str | None:
    match part:
        case str(text) | Text(text=text) | EmbeddedResource(content=str(text)):
            return text
        case Message(content):
            return _text_of(content)
    return None
