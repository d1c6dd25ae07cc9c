"""mrsql's Spark application. It runs waves of tasks for the mrsql process that started it.

Each task is the mrsql binary. This program passes their frames on, and never looks into one.
"""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any
from urllib.parse import quote

from pyspark import RDD, AccumulatorParam, SparkConf, SparkContext, SparkFiles, TaskContext

MIB = 1 << 20
# An executor's memory beside its heap: the JVM's own, and for each task Python's and mrsql's.
JVM_BYTES, PYTHON_BYTES, TASK_BYTES = 384 * MIB, 192 * MIB, 1024 * MIB


def write_frames(out: IO[bytes], frames: Iterable[bytes]) -> None:
    for frame in frames:
        out.write(len(frame).to_bytes(4, "little"))
        out.write(frame)
    out.flush()


def read_frames(source: IO[bytes]) -> Iterator[bytes]:
    while len(header := source.read(4)) == 4:
        length = int.from_bytes(header, "little")
        if len(frame := source.read(length)) < length:
            return
        yield frame


def run_task(
    program: str, reports: Any, attempts: int, shared: Any, first: int, index: int, frames: Iterable[bytes]
) -> Iterator[tuple[int, bytes]]:
    folder = os.path.abspath(SparkFiles.getRootDirectory())
    scratch = os.environ.get("SPARK_LOCAL_DIRS", folder).split(",")
    command = [os.path.join(folder, program), "--task"]
    environment = {**os.environ, "TMPDIR": scratch[index % len(scratch)]}
    # The task ends when its input is closed, so it does not outlive a cancelled or killed executor.
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as task:
        assert task.stdin and task.stdout
        write_frames(task.stdin, chain([str(first + index).encode()], shared.value, frames, [b""]))
        output = read_frames(task.stdout)
        for bucket, frame in zip(output, output):
            if bucket.isdigit():
                yield int(bucket), frame
            elif bucket == b"report" or TaskContext.get().attemptNumber() + 1 >= attempts:
                reports.add([frame])
                task.wait()
                return
    raise RuntimeError(f"an mrsql task ended with status {task.returncode}, and is worth another attempt")


class Extending(AccumulatorParam):  # type: ignore[misc]
    """A task adds to a list. On the driver, the value is the channel to mrsql."""

    def zero(self, value: Any) -> list[bytes]:
        return []

    def addInPlace(self, held: Any, frames: list[bytes]) -> Any:
        held.extend(frames)
        return held


class Channel:
    def __init__(self, path: str) -> None:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(path)
        self.frames = read_frames(connection.makefile("rb"))
        self.out, self.lock = connection.makefile("wb"), threading.Lock()

    def send(self, kind: bytes, frames: Iterable[bytes]) -> None:
        with self.lock:
            write_frames(self.out, (part for frame in frames for part in (kind, frame)))

    def extend(self, reports: list[bytes]) -> None:
        self.send(b"report", reports)


def size_in_bytes(size: str) -> int:
    digits = size.lower().rstrip("kmgtib")
    return int(digits) << 10 * "bkmgt".index(size.lower()[len(digits) : len(digits) + 1] or "m")


class Application:
    """Each public method is a command."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.outputs: dict[int, RDD] = {}
        self.broadcasts: list[Any] = []

    def start(self, program: str) -> dict[str, str]:
        SparkContext._ensure_initialized()
        conf = SparkConf().setIfMissing("spark.shuffle.compress", "false")
        conf.setIfMissing("spark.driver.maxResultSize", "0")
        slots = max(int(conf.get("spark.executor.cores", "1")) // int(conf.get("spark.task.cpus", "1")), 1)
        conf.setIfMissing("spark.executor.memoryOverhead", f"{(JVM_BYTES + slots * (PYTHON_BYTES + TASK_BYTES)) // MIB}m")
        self.task_bytes = (size_in_bytes(conf.get("spark.executor.memoryOverhead")) - JVM_BYTES) // slots - PYTHON_BYTES
        self.context = SparkContext(conf=conf)
        is_local = self.context.master.split("[")[0] == "local"
        attempts = 1 if is_local else min(int(conf.get("spark.task.maxFailures", "4")), 3)
        reports = self.context.accumulator(self.channel, Extending())
        self.task = partial(run_task, os.path.basename(program), reports, attempts)
        self.ship(program)
        return {"id": self.context.applicationId, "url": self.context.uiWebUrl or ""}

    def capacity(self) -> dict[str, int]:
        return {"slots": self.context.defaultParallelism, "task_bytes": max(self.task_bytes, 0)}

    def ship(self, file: str) -> None:
        self.context.addFile("file://" + quote(file))

    def run(self, frames: list[bytes], id: int, feeds: list[dict[str, Any]], buckets: int) -> None:
        given = sum(feed["tasks"] for feed in feeds if not feed["waves"])
        shared, own = self.context.broadcast(frames[given:]), iter(frames)
        self.broadcasts.append(shared)
        first, parts = 0, []
        for feed in feeds:
            tasks = feed["tasks"]
            if feed["waves"]:
                # The union of outputs with one partitioner has their partitions side by side.
                source = self.context.union([self.outputs[wave] for wave in feed["waves"]])
                if tasks > 1 and source.getNumPartitions() != self.outputs[feed["waves"][0]].getNumPartitions():
                    raise RuntimeError("this Spark does not keep equal buckets together")
                source = (source.coalesce(tasks) if tasks < source.getNumPartitions() else source).values()
            else:
                source = self.context.parallelize([next(own) for _ in range(tasks)], tasks)
            parts.append(source.mapPartitionsWithIndex(partial(self.task, shared, first)))
            first += tasks
        rows = self.context.union(parts) if len(parts) > 1 else parts[0]
        if buckets == 0:
            rows.count()
        else:
            self.outputs[id] = rows.partitionBy(buckets, int)
            # Asking for any one bucket runs every task.
            self.context.runJob(self.outputs[id], lambda _: [], [0])

    def fetch(self, wave: int, start: int, end: int) -> None:
        self.channel.send(b"rows", self.context.runJob(self.outputs[wave].values(), iter, list(range(start, end))))

    def forget(self) -> None:
        while self.outputs:
            self.outputs.popitem()[1].cleanShuffleDependencies()
        while self.broadcasts:
            self.broadcasts.pop().destroy()

    def obey(self, command: str, arguments: dict[str, Any]) -> None:
        try:
            self.channel.send(b"done", [json.dumps(getattr(self, command)(**arguments)).encode()])
        except Exception as error:  # noqa: BLE001 - mrsql reports it, whatever it is.
            self.channel.send(b"failed", [str(error).encode()])


def main() -> None:
    channel = Channel(sys.argv[1])
    application = Application(channel)
    try:
        for header in channel.frames:
            command, arguments, count = json.loads(header)
            if count:
                arguments["frames"] = [next(channel.frames) for _ in range(count)]
            if command == "cancel":
                application.context.cancelAllJobs()
            else:
                threading.Thread(target=application.obey, args=(command, arguments), daemon=True).start()
    finally:
        # mrsql has ended, or was killed.
        if hasattr(application, "context"):
            application.context.stop()
        os._exit(0)


if __name__ == "__main__":
    main()
