"""A stretch of ticks as bytes.

A chunk is one Zstandard frame: the inputs, a byte per tick; then each metric in turn, as
little-endian int32 differences from the tick before (from 0, at the chunk's first tick).
"""

from typing import NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from invaders.game import METRICS, BadInput, Trace

MAX_TICKS = 2**14


class Chunk(NamedTuple):
    ticks_before: int
    data: bytes
    metric_count: int  # it holds the first so many of `METRICS`: all that existed at the time


class DamagedLog(BadInput):
    pass


def pack(trace: Trace, ticks_before: int = 0) -> list[Chunk]:
    chunks = []
    for first in range(0, len(trace.inputs), MAX_TICKS):
        part = trace.cut(first, first + MAX_TICKS)
        raw = part.inputs.tobytes() + _changes(part.metrics).astype("<i4", copy=False).tobytes()
        data = zstandard.ZstdCompressor(level=3, write_checksum=True).compress(raw)
        chunks.append(Chunk(ticks_before + first, data, trace.metrics.shape[1]))
    return chunks


def unpack(chunk: Chunk) -> Trace:
    """The trace has a column for each metric that was logged."""
    tick_bytes = 1 + 4 * chunk.metric_count
    try:
        if not 0 < chunk.metric_count <= len(METRICS):
            raise ValueError("unknown metrics")
        if not 0 < zstandard.frame_content_size(chunk.data) <= MAX_TICKS * tick_bytes:
            raise ValueError("wrong size")
        raw = zstandard.decompress(chunk.data)
        ticks = len(raw) // tick_bytes
        changes = np.frombuffer(raw, "<i4", offset=ticks).reshape(chunk.metric_count, ticks)
    except (zstandard.ZstdError, ValueError):
        raise DamagedLog(f"the log is unreadable from tick {chunk.ticks_before + 1}") from None
    return Trace(np.frombuffer(raw, np.uint8, ticks), changes.cumsum(1, np.int32).T)


def _changes(metrics: NDArray[np.int32]) -> NDArray[np.int32]:
    changes = metrics.T.copy()
    changes[:, 1:] -= metrics.T[:, :-1]
    return changes
