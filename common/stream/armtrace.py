"""Reads and writes armtrace streams, row by row. See armtrace-stream(5).

A filter that keeps the long ranges:

    import armtrace
    armtrace.run(lambda rows: (r for r in rows if r["type"] != "flow" or r.get("insns", 0) > 8))

A row is a dict without its absent fields. A stream that is cut short, or that tells of an earlier stage's failure,
raises StreamError once its rows are out. Other rules are left to the next stage to check.

Once `run` or `write` has taken standard output for the stream, print() goes to standard error.
"""
# msgpack has no type hints.
# mypy: disable-error-code="import"
from __future__ import annotations

import functools
import itertools
import os
import signal
import struct
import sys
from typing import Any, BinaryIO, Callable, Iterable, Iterator

import msgpack

__all__ = ["Row", "StreamError", "records", "rows", "rows_of", "run", "write"]

Row = dict[str, Any]

VERSION = 1
_RECORD_MAX = 16 << 20
_ROWS_MAX = 65536
_LENGTH_BYTES = {0xC4: 1, 0xC5: 2, 0xC6: 4}
_CODE_FORMATS = {1: "B", 2: "H", 4: "I", 8: "Q"}
_COLUMN_KEYS = {"width", "data", "nil", "dict", "base", "runs"}


class StreamError(Exception):
    """The input failed. `upstream` is true if an earlier stage wrote the message."""

    def __init__(self, message: str, upstream: bool = False) -> None:
        super().__init__(message)
        self.upstream = upstream


def _take(file: BinaryIO, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = file.read(size - len(data))
        if not more:
            raise StreamError("the stream is cut short inside a frame")
        data += more
    return data


def _frames(file: BinaryIO) -> Iterator[Row]:
    while first := file.read(1):
        if first[0] not in _LENGTH_BYTES:
            raise StreamError("no frame starts here; compressed streams and JSON Lines go through trace-cat first")
        size = int.from_bytes(_take(file, _LENGTH_BYTES[first[0]]), "big")
        if size > _RECORD_MAX:
            raise StreamError(f"a frame of {size} bytes passes the limit of 16 MiB")
        try:
            record = msgpack.unpackb(_take(file, size), strict_map_key=False)
        except (TypeError, ValueError) as error:
            raise StreamError(f"bad frame: {error!r}") from error
        if not isinstance(record, dict) or not isinstance(record.get("type"), str):
            raise StreamError("bad frame: it holds no record with a type")
        yield record


def records(file: BinaryIO | None = None) -> Iterator[Row]:
    """The records of a stream as they travel, tables unexpanded, with $begin and $end. Default: standard input."""
    empty, in_section, more = True, False, False
    for record in _frames(file or sys.stdin.buffer):
        empty = False
        if record["type"] == "$begin":
            if in_section:
                raise StreamError("the stream is cut short inside a section, and another begins")
            if record.get("version") != VERSION:
                raise StreamError(f"the stream has version {record.get('version')}, and this reads {VERSION}")
            in_section = True
        elif record["type"] == "$end":
            if record.get("error") is not None:
                raise StreamError(str(record["error"]), upstream=True)
            in_section, more = False, bool(record.get("more"))
        elif record["type"].startswith("$"):
            raise StreamError(f"the type {record['type']!r} is not part of stream version {VERSION}")
        yield record
    if empty:
        raise StreamError("the input is empty: the stage before this one wrote nothing")
    if in_section:
        raise StreamError("the stream is cut short inside a section")
    if more:
        raise StreamError("the stream is cut short between sections")


def _column(column: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if not _COLUMN_KEYS.issuperset(column):
        raise ValueError("a column has an unknown key")
    data, width = column["data"], column["width"]
    nil, base, names = column.get("nil"), column.get("base") or 0, column.get("dict")
    codes = struct.unpack(f"<{len(data) // width}{_CODE_FORMATS[width]}", data)
    values = [None if x == nil else x + base if names is None else names[x] for x in codes]
    if column.get("runs") is None:
        return values
    runs = _column(column["runs"])
    if len(runs) != len(values) or sum(runs) > _ROWS_MAX:
        raise ValueError("a column's runs do not fit it")
    return [value for value, run in zip(values, runs) for _ in range(run)]


def rows_of(record: Row) -> Iterator[Row]:
    """The rows that a record stands for. Each keeps the record's $hints."""
    shared = {name: value for name, value in record.items() if value is not None}
    count = shared.pop("$rows", 1)
    try:
        index = _column(shared.pop("$index", []))
        columns = {name: _column(column) for name, column in shared.pop("$cols", {}).items()}
        for name, column in shared.pop("$table", {}).items():
            columns[name] = list(map(_column(column).__getitem__, index))
        if not 0 <= count <= _ROWS_MAX or any(len(column) != count for column in columns.values()):
            raise ValueError("the columns do not have $rows values")
        if any(name.startswith("$") and name != "$hints" for name in shared):
            raise ValueError(f"a $ key is not part of stream version {VERSION}")
    except (AttributeError, ArithmeticError, LookupError, TypeError, ValueError, struct.error) as error:
        raise StreamError(f"bad table: {error!r}") from error
    for values in zip(*columns.values()) if columns else itertools.repeat((), count):
        yield shared | {name: value for name, value in zip(columns, values) if value is not None}


def rows(file: BinaryIO | None = None) -> Iterator[Row]:
    """All rows of a stream, without $begin and $end. Default: standard input."""
    for record in records(file):
        if not record["type"].startswith("$"):
            yield from rows_of(record)


@functools.cache
def _take_stdout() -> BinaryIO:
    """Keeps standard output for the stream. All else that is printed, also what waits in a buffer, goes to stderr."""
    stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return stream


def write(section: Iterable[Row], file: BinaryIO | None = None) -> None:
    """Writes the rows as one section. If they raise an exception, the section tells of it. Default: standard output."""
    _write_sections([section], file or _take_stdout())


def _write_sections(sections: Iterable[Iterable[Row]], out: BinaryIO) -> None:
    # A section stays open until the next one starts, so that a death between the two cuts the stream short.
    pack = msgpack.Packer().pack
    end: Row = {"type": "$end"}
    begin = pack(pack({"type": "$begin", "version": VERSION}))
    out.write(begin)
    try:
        for number, section in enumerate(sections):
            if number:
                out.write(pack(pack({"type": "$end", "more": True})) + begin)
            for row in section:
                out.write(pack(pack(row)))
            out.flush()
    except BaseException as error:
        end["error"] = _describe(error)
        raise
    finally:
        out.write(pack(pack(end)))
        out.flush()


def _describe(error: BaseException) -> str:
    if isinstance(error, StreamError) and error.upstream:
        return str(error)
    return f"{os.path.basename(sys.argv[0])}: {error if isinstance(error, StreamError) else repr(error)}"


def _section(first: Row, rest: Iterator[Row]) -> Iterator[Row]:
    for record in itertools.chain([first], rest):
        if record["type"] == "$end":
            return
        if record["type"] != "$begin":
            yield from rows_of(record)


def _drained(section: Iterator[Row], transform: Callable[[Iterator[Row]], Iterable[Row]]) -> Iterator[Row]:
    yield from transform(section)
    # A failure may lie in the part that the transform left unread.
    for _ in section:
        pass


def run(transform: Callable[[Iterator[Row]], Iterable[Row]]) -> None:
    """Acts as a stage of a pipeline: writes transform(rows) for each section of standard input.

    If the input fails, the next stage is told, and the process exits with status 1.
    """
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    stream = records()
    try:
        _write_sections((_drained(_section(first, stream), transform) for first in stream), _take_stdout())
    except StreamError as error:
        message = _describe(error)
        sys.exit(message if message.isprintable() else ascii(message))
