"""Times two queries on one Spark cluster, through mrsql and as Spark SQL. Each side first counts a range,
so that its executors have started.

    tests/cluster/run target/cluster/python/bin/python tests/bench/spark.py DATA target/release/mrsql
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from pyspark.sql import SparkSession

RUNS = 4
COLUMNS = "empno BIGINT, ename STRING, job STRING, mgr BIGINT, hiredate DATE, sal DOUBLE, comm DOUBLE, deptno BIGINT"
SETTINGS = {"spark.executor.memory": "3g", "spark.ui.showConsoleProgress": "false"}
WORKLOADS = tomllib.loads(Path(__file__).with_name("workloads.toml").read_text())
QUERIES = {name: (WORKLOADS[name]["sql"], WORKLOADS[name].get("to", "csv")) for name in ["dept_report", "by_text"]}


def through_mrsql(binary: str, master: str, emp: Path, out: Path) -> dict[str, list[float]]:
    warm_up = f"COPY (SELECT count(*) FROM range(4000000)) TO '{out}/count.csv';"
    script = "".join(f"COPY ({sql.format(emp=repr(str(emp)))}) TO '{out}/ours.{to}';" * RUNS for sql, to in QUERIES.values())
    subprocess.run([binary, "--master", master, "-c", warm_up + script, "--report", out / "run.json"], check=True)
    seconds = [statement["microseconds"] / 1e6 for statement in json.loads((out / "run.json").read_text())["statements"][1:]]
    return {name: seconds[at * RUNS : (at + 1) * RUNS] for at, name in enumerate(QUERIES)}


def as_spark_sql(master: str, emp: Path, out: Path) -> dict[str, list[float]]:
    spark = SparkSession.builder.master(master).config(map=SETTINGS).getOrCreate()
    spark.read.csv(f"file://{emp}", schema=COLUMNS, header=True).createOrReplaceTempView("emp")
    spark.range(4, numPartitions=4).count()
    seconds: dict[str, list[float]] = {name: [] for name in QUERIES}
    for name, (sql, to) in QUERIES.items():
        for _ in range(RUNS):
            began = time.perf_counter()
            spark.sql(sql.format(emp="emp")).write.mode("overwrite").format(to).save(f"file://{out}/theirs-{to}")
            seconds[name].append(time.perf_counter() - began)
    spark.stop()
    return seconds


def main() -> None:
    emp, master = Path(sys.argv[1]).resolve() / "emp.csv", os.environ["MRSQL_TEST_SPARK"]
    with tempfile.TemporaryDirectory() as out:
        ours, theirs = through_mrsql(sys.argv[2], master, emp, Path(out)), as_spark_sql(master, emp, Path(out))
    for name in QUERIES:
        for run, pick in [("first run", slice(1)), ("later runs", slice(1, None))]:
            own, other = statistics.median(ours[name][pick]), statistics.median(theirs[name][pick])
            print(f"{name:12} {run:11} mrsql {own:5.2f} s   Spark SQL {other:5.2f} s   {other / own:.1f}x")


if __name__ == "__main__":
    main()
