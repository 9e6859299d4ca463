"""JSON values from a stream of any size: one value, one a line, or the items of a top-level list."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from rammer.errors import InputError

CHUNK = 1 << 20
MAX_VALUE = 32_000_000  # characters in one JSON value, other than a top-level list or {"notes": [...]}
NOT_SPACE = re.compile(r"[^\s\ufeff]")  # joined files have a BOM in the middle
NOTES = re.compile(r'\{\s*(?:"\w+"\s*:\s*\w+\s*,\s*)*"notes"\s*:\s*(?=\[)')
AFTER_NOTES = re.compile(r'(?:,\s*"\w+"\s*:\s*\w+\s*)*\}')
NEXT_RECORD = re.compile(r'[^\n]{2,}\n\s*?(?=^\{\s*")', re.M)


class TooLongError(InputError):
    pass


class JsonStream:
    """Yields (line number, value), with only the value in hand in memory.

    In JSON Lines, a bad line is yielded as an InputError and the lines after it are still read.
    """

    def __init__(self, name: str, stream: IO[str], start: str = "") -> None:
        self.name, self.stream = name, stream
        self.buffer, self.at, self.line = start, 0, 1
        self.decoder = json.JSONDecoder(strict=False)  # a raw tab or newline in a string is harmless

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while character := self._peek():
            if character == "[":
                yield from self._items()
                continue
            try:
                yield self._value()
            except TooLongError:
                yield from self._notes()
            except InputError as error:
                while self.buffer.find("\n", self.at, len(self.buffer) - 64) < 0 and self._fill():
                    pass
                if not (rest := NEXT_RECORD.match(self.buffer, self.at)):
                    raise
                yield self.line, error
                self._advance(rest.end())

    def _notes(self) -> Iterator[tuple[int, Any]]:
        """A whole venue saved as one {"notes": [...]}: too long to hold, so give its notes one by one."""
        if not (opening := NOTES.match(self.buffer, self.at)):
            raise self._too_long()
        self._advance(opening.end())
        yield from self._items()
        self._peek()
        while not (closing := AFTER_NOTES.match(self.buffer, self.at)):
            if not self._fill():
                raise self._error("expected '}' after the notes")
        self._advance(closing.end())

    def _items(self) -> Iterator[tuple[int, Any]]:
        self._advance(self.at + 1)
        while self._peek() != "]":
            yield self._value()
            if self._peek() == ",":
                self._advance(self.at + 1)
            elif self._peek() != "]":
                raise self._error("expected ',' or ']'" if self._peek() else "it ends in the middle of a list")
        self._advance(self.at + 1)

    def _value(self) -> tuple[int, Any]:
        self._peek()
        line = self.line
        while True:
            try:
                value, end = self.decoder.raw_decode(self.buffer, self.at)
            except RecursionError:
                raise self._error("it is nested too deeply") from None
            except json.JSONDecodeError as error:
                unterminated = error.msg.startswith("Unterminated")
                if (unterminated or error.pos >= len(self.buffer) - 12) and self._fill():
                    continue
                ended = unterminated or error.pos == len(self.buffer)
                cause = "it ends in the middle of a value" if ended else error.msg[0].lower() + error.msg[1:]
                raise self._error(cause, self.buffer.count("\n", self.at, error.pos)) from None
            except ValueError:
                raise self._error("a number has thousands of digits") from None
            self._advance(end)
            return line, value

    def _peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (match := NOT_SPACE.search(self.buffer, self.at)):
            if not self._fill():
                return ""
        self._advance(match.start())
        return match[0]

    def _advance(self, to: int) -> None:
        self.line += self.buffer.count("\n", self.at, to)
        self.at = to

    def _fill(self) -> bool:
        held = len(self.buffer) - self.at
        if held >= MAX_VALUE:
            raise self._too_long()
        more = self.stream.read(min(max(CHUNK, held), MAX_VALUE - held))  # doubling keeps the parsing linear
        if more:
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)

    def _too_long(self) -> TooLongError:
        return TooLongError(
            f"{self.name}, line {self.line}: one JSON value is over the limit of {MAX_VALUE:,} characters"
        )

    def _error(self, cause: str, further: int = 0) -> InputError:
        place = f"lines {self.line} to {self.line + further}" if further else f"line {self.line}"
        return InputError(f"{self.name}, {place}: not valid JSON: {cause}")
