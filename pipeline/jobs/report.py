"""`report`: adds `summary` and `report.html` to a run."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.analysis import statistics, tables
from pipeline.analysis.analysis import REPORTED_COMMANDS, analyse
from pipeline.analysis.findings import findings
from pipeline.analysis.page import page
from pipeline.analysis.statistics import Histogram as Histogram
from pipeline.analysis.tables import Table as Table
from pipeline.common.errors import CasewiseError
from pipeline.store import manifest
from pipeline.store.folder import claim
from pipeline.store.run import Run
from pipeline.store.schemas import table_files
from pipeline.store.tables import writing

PAGE = "report.html"
_BINS = 12


@dataclass(frozen=True)
class ReportSummary:
    folder: Path
    changed: Table | None
    findings: list[str]
    cautions: list[str]
    summary: Table | None
    histogram: Histogram | None
    details: list[Table]


def _latest_run() -> Path:
    runs = (path for path, info in manifest.recent_runs() if info["command"] in REPORTED_COMMANDS)
    if (latest := next(runs, None)) is None:
        raise CasewiseError(
            f"{manifest.OUTPUTS}/ holds no solve, grade or judge run; name a run folder"
        )
    return latest


def report(
    path: Path | None, by: str, against: Path | None, *, force: bool, most_rows: int
) -> ReportSummary:
    """`most_rows` bounds the tables that are returned, not those that are written."""
    path = path or _latest_run()
    manifest.require(path)
    earlier = Run(against) if against else None
    with claim(path, "report", None, force=force) as folder:
        folder.check_free([*table_files("summary"), PAGE])
        analysis = analyse(Run(path), by, earlier)
        folder.amend()
        with writing(folder, "summary") as writer:
            writer.add_rows(analysis.summary.iter_rows(named=True))
        folder.write(PAGE, page(analysis))
        folder.finish()
    few = max(5, most_rows // 4)
    details = [
        tables.regressions(analysis, few),
        tables.programs(analysis, most_rows),
        tables.hardest(analysis, few),
        tables.slowest(analysis, few),
    ]
    return ReportSummary(
        path,
        tables.changed(analysis, most_rows),
        findings(analysis),
        analysis.comparison.cautions if analysis.comparison else [],
        tables.summary(analysis, most_rows),
        statistics.histogram(analysis.timings.timed, _BINS) if analysis.timings else None,
        list(filter(None, details)),
    )
