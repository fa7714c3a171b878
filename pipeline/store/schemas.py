"""The tables of a run folder. A column, once released, keeps its name and meaning."""

FORMAT_VERSION = 1

TEXT, INTEGER, NUMBER, FLAG = "string", "int64", "float64", "bool"

_PLACE = {"file": TEXT, "case": INTEGER}
_COUNTS = dict.fromkeys(("cases_passed", "cases_total", "files_passed", "files_total"), INTEGER)
_STATISTICS = ("mean_ns", "stddev_ns", "min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns")

TABLES: dict[str, dict[str, str]] = {
    "results": {
        **_PLACE,
        "line": INTEGER,
        "digest": TEXT,
        "problem": TEXT,
        "status": TEXT,
        "answer": TEXT,
        "value": INTEGER,
        "reachable": FLAG,
        "size": INTEGER,
        "states": INTEGER,
        "parse_ns": INTEGER,
        "solve_ns": INTEGER,
        "spread_ns": INTEGER,
        "worker": TEXT,
        "reused": FLAG,
        "message": TEXT,
    },
    "findings": {**_PLACE, "line": INTEGER, "column": INTEGER, "severity": TEXT, "message": TEXT},
    "verdicts": {
        "submission": TEXT,
        **_PLACE,
        "verdict": TEXT,
        "expected": TEXT,
        "got": TEXT,
        "message": TEXT,
    },
    "scores": {
        "submission": TEXT,
        "name": TEXT,
        "lms_id": TEXT,
        "late": FLAG,
        **_COUNTS,
        "score": NUMBER,
        "note": TEXT,
    },
    "file_scores": {"submission": TEXT, "file": TEXT, **_COUNTS, "score": NUMBER},
    "executions": {
        "submission": TEXT,
        **_PLACE,
        "verdict": TEXT,
        "cpu_ns": INTEGER,
        "wall_ns": INTEGER,
        "peak_bytes": INTEGER,
        "exit_code": INTEGER,
        "digest": TEXT,
        "size": INTEGER,
        "repeated": FLAG,
        "reused": FLAG,
    },
    "summary": {
        "group": TEXT,
        "count": INTEGER,
        "failed": INTEGER,
        **dict.fromkeys(_STATISTICS, NUMBER),
        "outliers": INTEGER,
    },
}


def table_files(*tables: str) -> list[str]:
    return [f"{table}.{ending}" for table in tables for ending in ("parquet", "csv")]
