"""Writes a simulation's results as CSV, JSON and one self-contained page."""

from codecs import BOM_UTF8
from dataclasses import asdict

import orjson
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tamis.errors import Conflict
from tamis.formats.write import write_table
from tamis.resources import TEMPLATES
from tamis.simulation.charts import Chart, chart
from tamis.simulation.curve import Curve, curves_of
from tamis.simulation.files import write_whole
from tamis.simulation.recipes import recipe_of
from tamis.simulation.summary import Summary, summarise
from tamis.simulation.workspace import Manifest, Simulation

REPORT, CSV, JSON = "report.html", "results.csv", "results.json"


def write_report(simulation: Simulation) -> Summary:
    """Covers the runs that have finished, and says so if some have not."""
    manifest, curves = simulation.manifest, curves_of(simulation)
    if not curves:
        raise Conflict("No run has finished yet, so there is nothing to report.")
    summary = summarise(manifest, curves)
    write_whole(simulation.folder / CSV, _csv(curves))
    write_whole(simulation.folder / JSON, _json(manifest, curves, summary))
    write_whole(simulation.folder / REPORT, _page(manifest, curves, summary).encode())
    return summary


def _csv(curves: list[Curve]) -> bytes:
    records = [
        {
            "strategy": curve.arm.strategy,
            "learner": curve.arm.learner,
            **({} if all(c.arm.reannotate for c in curves) else {"relabel": curve.arm.reannotate}),
            "seed": seed,
            "budget": point.budget,
            **{name: int(v) if v.is_integer() else v for name, v in point.figures.items()},
        }
        for curve in curves
        for seed, result in curve.results.items()
        for point in result.points
    ]
    columns = list(dict.fromkeys(name for record in records for name in record))
    rows = [[record.get(name) for name in columns] for record in records]
    # It is plain ASCII, and a byte-order mark would only trip up scripts.
    return b"".join(write_table("csv", columns, [rows], [])).removeprefix(BOM_UTF8)


def _json(manifest: Manifest, curves: list[Curve], summary: Summary) -> bytes:
    runs = [
        curve.arm.model_dump() | {"seed": seed} | result.model_dump()
        for curve in curves
        for seed, result in curve.results.items()
    ]
    about = manifest.model_dump(mode="json", exclude={"runs", "notes", "features", "key"})
    return orjson.dumps(about | asdict(summary) | {"runs": runs}, option=orjson.OPT_INDENT_2)


def _charts(manifest: Manifest, curves: list[Curve], metric: str) -> list[Chart]:
    if manifest.task.kind == "spans":
        return [
            chart(curves, "metric", unit, f"{unit} labelled", metric) for unit in ("words", "items")
        ]
    if manifest.plan.preset == "moderation":
        figures = {"found": "wrong labels found", "metric": metric}
        present = [name for name in figures if any(curve.has(name) for curve in curves)]
        return [chart(curves, name, "budget", "reviews", figures[name]) for name in present]
    x_name = "labels per class" if manifest.plan.recipe == "alpet" else "labels"
    return [chart(curves, "metric", "budget", x_name, metric)]


def _shown(value: float | None, form: str = ".3f") -> str:
    if value is None:
        return "–"
    # "z" keeps a tiny loss from reading -0.000.
    return format(value, form.replace("+", "+z")).replace("-", "−")


def _page(manifest: Manifest, curves: list[Curve], summary: Summary) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = _shown
    return environment.get_template("simulation/report.html").render(
        manifest=manifest,
        plan=manifest.plan,
        source=recipe_of(manifest.plan).source,
        summary=summary,
        charts=_charts(manifest, curves, summary.metric),
    )
