"""Records what Spark SQL gives for expressions.txt and for each script, with ANSI mode off.

    target/cluster/python/bin/python tests/hive/record.py
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent
ARROW = "  =>  "


def rows(spark: SparkSession, sql: str) -> list[str]:
    result = spark.sql(sql)
    named = result.toDF(*(f"c{at}" for at in range(len(result.columns))))
    cells = named.selectExpr(*(f"coalesce(CAST({name} AS STRING), 'NULL')" for name in named.columns)) if named.columns else named
    return ["|".join(row) for row in cells.collect()]


def record_expressions(spark: SparkSession) -> None:
    def recorded(line: str) -> str:
        expression = line.split(ARROW)[0]
        if not expression or expression.startswith("--"):
            return line
        try:
            return f"{expression}{ARROW}{rows(spark, f'SELECT {expression}')[0]!s}".replace("\n", "\\n") + "$"
        except Exception:  # noqa: BLE001 - some of the JVM's errors have no class of their own here.
            return f"{expression}{ARROW}ERROR$"

    path = HERE / "expressions.txt"
    path.write_text("".join(recorded(line) + "\n" for line in path.read_text().splitlines()))


def record_script(spark: SparkSession, script: Path, folder: Path) -> None:
    shutil.copytree(HERE / "data", folder)
    spark.sql(f"SET hivevar:root={folder}")
    lines = []
    for statement in re.sub(r"(?m)^--.*", "", script.read_text()).split(";\n")[:-1]:
        result = rows(spark, statement)
        if re.match(r"\s*(SELECT|SHOW|WITH|FROM)", statement) and "INSERT" not in statement:
            lines += [*result, "--"]
    script.with_suffix(".out").write_text("".join(line + "\n" for line in lines))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        settings = {
            "spark.sql.ansi.enabled": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.storeAssignmentPolicy": "LEGACY",
            "spark.sql.legacy.createHiveTableByDefault": "true",
            "spark.sql.shuffle.partitions": "1",
            "spark.ui.enabled": "false",
        }
        spark = SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
        spark.sparkContext.setLogLevel("OFF")
        record_expressions(spark)
        for script in sorted(HERE.glob("scripts/*.hql")):
            record_script(spark, script, Path(scratch) / script.stem)


if __name__ == "__main__":
    main()
