"""Bringing each EAN's rows together on disk, so that memory does not grow with the file."""

import pickle
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

Record = TypeVar("Record")

ROWS_PER_PART = 100_000
BUFFERED = 50_000


class Spool(Generic[Record]):
    """Deals the EANs over parts that each fit in memory. An EAN's records keep their order."""

    def __init__(self, *, rows: int) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: list[list[int]] = [[] for _ in range(rows // ROWS_PER_PART + 1)]
        self._buffer: dict[str, list[Record]] = defaultdict(list)
        self.count = 0

    def close(self) -> None:
        self._file.close()

    def add(self, ean: str, record: Record) -> None:
        self._buffer[ean].append(record)
        self.count += 1
        if not self.count % BUFFERED:
            self.flush()

    def flush(self) -> None:
        parts: dict[int, dict[str, list[Record]]] = defaultdict(dict)
        for ean, records in self._buffer.items():
            parts[zlib.crc32(ean.encode()) % len(self._offsets)][ean] = records
        for part, by_ean in parts.items():
            self._offsets[part].append(self._file.tell())
            pickle.dump(by_ean, self._file)
        self._buffer.clear()

    def __iter__(self) -> Iterator[tuple[str, list[Record]]]:
        """What has been flushed."""
        for offsets in self._offsets:
            part: dict[str, list[Record]] = defaultdict(list)
            for offset in offsets:
                self._file.seek(offset)
                for ean, records in pickle.load(self._file).items():
                    part[ean] += records
            yield from sorted(part.items())
