"""`runs.bin`: what each judged run printed and used, so that `--resume` need not repeat it.

A record is a header, JSON, and the compressed output unless an earlier record holds the same.
"""

import json
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self

from xxhash import xxh3_64_intdigest

from pipeline.store.folder import RunFolder

NAME = "runs.bin"
_HEADER = struct.Struct("<IIQ")  # the two lengths, and a checksum of what follows

Record = dict[str, Any]  # with at least `key`, and its `output`'s digest


class RunLog:
    def __init__(self, folder: RunFolder, *, resume: bool) -> None:
        self._folder, self._files = folder, ExitStack()
        self._records: dict[str, Record] = {}
        self._outputs: dict[str, tuple[IO[bytes], int, int]] = {}
        self._written: set[str] = set()
        self._file: IO[bytes] | None = None
        self._resumes = resume

    def __enter__(self) -> Self:
        """Enter it before the folder's run begins, which would remove a finished run's log."""
        if self._resumes:
            if self._folder.is_ours(NAME):
                (self._folder.path / NAME).replace(self._next_path())
            for path in sorted(self._folder.work.glob("checkpoint-*.bin")):
                self._records |= {each["key"]: each for each in self._read(path)}
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def _next_path(self) -> Path:
        number = len(list(self._folder.work.glob("checkpoint-*.bin")))
        return self._folder.work / f"checkpoint-{number:06}.bin"

    def _read(self, path: Path) -> Iterator[Record]:
        """Yield the records up to the first that a kill or a full disk cut short."""
        file = self._files.enter_context(path.open("rb"))
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            text_size, output_size, checksum = _HEADER.unpack(header)
            if text_size + output_size > path.stat().st_size:
                return
            if xxh3_64_intdigest(body := file.read(text_size + output_size)) != checksum:
                return
            record = json.loads(body[:text_size])
            if output_size:
                self._outputs[record["output"]] = file, file.tell() - output_size, output_size
            yield record

    def earlier(self, key: str) -> Record | None:
        return self._records.get(key)

    def output(self, record: Record) -> bytes:
        file, start, size = self._outputs[record["output"]]
        file.seek(start)
        return file.read(size)

    def append(self, record: Record, output: bytes) -> None:
        if self._file is None:
            self._file = self._files.enter_context(self._next_path().open("w+b"))
        text = json.dumps(record).encode()
        output = b"" if record["output"] in self._written else output
        self._written.add(record["output"])
        header = _HEADER.pack(len(text), len(output), xxh3_64_intdigest(text + output))
        self._file.write(header + text + output)
        self._file.flush()

    def publish(self) -> None:
        if self._file:
            self._file.seek(0)
            copy = self._folder.new_file()
            while chunk := self._file.read(1 << 20):
                copy.write(chunk)
            self._folder.put(NAME, copy)
