"""`report.html`: one file that works offline."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.analysis import tables
from pipeline.analysis.analysis import Analysis
from pipeline.analysis.grade_charts import grade_charts
from pipeline.analysis.highlights import highlights
from pipeline.analysis.timing_charts import timing_charts
from pipeline.common.words import counted, listed, printable

_ROWS, _FEW_ROWS = 500, 25
_TEMPLATES = Environment(
    loader=PackageLoader("pipeline.analysis", "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _facts(analysis: Analysis) -> list[str]:
    info = analysis.run.info
    options = info["options"]
    facts = [
        f"{info['started'][:16].replace('T', ' ')} UTC",
        f"cluster {options['cluster']}" if options.get("cluster") else info["machine"]["processor"],
        counted(options["jobs"], "job"),
        f"median of {options['repeat']} repeats" if options.get("repeat", 1) > 1 else "",
        f"casewise {info['version']}",
    ]
    return [printable(fact) for fact in facts if fact]


def render_page(analysis: Analysis) -> bytes:
    charts = [*(grade_charts(analysis.grades) if analysis.grades else ()), *timing_charts(analysis)]
    leading = [
        tables.changed_marks(analysis, _ROWS),
        tables.changed(analysis, _ROWS),
        tables.regressions(analysis, 10),
    ]
    following = [
        tables.hardest(analysis, _FEW_ROWS),
        tables.programs(analysis, _ROWS),
        tables.summary(analysis, _ROWS),
        tables.slowest(analysis, _FEW_ROWS),
        tables.files(analysis, _ROWS),
        tables.scores(analysis, _ROWS),
        tables.faults(analysis, _ROWS),
    ]
    paths = [path.replace("\\", "/").rpartition("/")[2] for path in analysis.run.info["paths"]]
    library = files("plotly") / "package_data" / "plotly.min.js"
    text = _TEMPLATES.get_template("report.html").render(
        title=printable(f"{analysis.run.info['command']} {listed(paths, 3)}"),
        facts=_facts(analysis),
        highlights=map(printable, highlights(analysis)),
        cautions=map(printable, analysis.diff.cautions if analysis.diff else ()),
        leading=filter(None, leading),
        charts=charts,
        figures=[chart.figure for chart in charts],
        following=filter(None, following),
        plotly=library.read_text("utf-8") if charts else "",
    )
    return text.encode()
