"""Fills the report's template. Everything in it is escaped."""

from pathlib import Path
from typing import Any

import jinja2
import pyarrow.compute as pc

from generation.schema import rows_for
from pipeline.report import generation_tables, label_tables
from pipeline.report.generation_tables import Results
from pipeline.report.tables import show
from pipeline.report.verdict import judged_subset, verdict
from pipeline.stage import Job
from runtime.spacing import ordinary_spacing
from runtime.stored import read_json

_EXAMPLES = 1000
_PHASES = {"curve-alone": "", "curve-frozen": ", fusion steps", "curve-joint": ", joint steps"}


def write_report(job: Job, frozen: bool, demonstration: bool) -> None:
    results = Results.read(list(_named(job, "evaluation").values()))
    labels, classifiers = job.table("labels"), job.json("classifiers")
    tables = {
        "scores": generation_tables.main_tables(results),
        "significance": [
            table(results, judged_subset(results))
            for table in (generation_tables.significance_table, generation_tables.control_table)
        ],
        "ablations": generation_tables.ablation_tables(results),
        "labels": [*label_tables.classifier_tables(classifiers), label_tables.shares_table(labels)],
        "model": [
            label_tables.weights_table(job.table("adaptive"), labels),
            label_tables.closeness_table(job.json("closeness")),
        ],
    }
    for section in tables.values():
        for table in section:
            table.save(job.out)
    sizes = {s["values"]: s["counts"] for s in pc.value_counts(labels["split"]).to_pylist()}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pipeline.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"show": show, "spaced": ordinary_spacing}
    page = templates.get_template("page.html").render(
        verdict=verdict(results),
        frozen=frozen,
        demonstration=demonstration,
        corpus=job.table("triples")["corpus"][0].as_py(),
        sizes=sizes,
        trained_on=len(job.table("train")),
        tested_on=results.size("all"),
        seeds=len(results.metrics),
        signatures=results.signatures[0],
        provenance=job.json("provenance"),
        matching=job.json("matching"),
        rules=classifiers["rules"],
        tables=tables,
        curves=_curves(_named(job, "curves")),
        examples=_examples(job, labels),
    )
    (job.out / "index.html").write_text(page, encoding="utf-8")


def _named(job: Job, kind: str) -> dict[str, Path]:
    prefix = f"{kind} "
    return {k.removeprefix(prefix): path for k, path in job.inputs.items() if k.startswith(prefix)}


def _curves(folders: dict[str, Path]) -> dict[str, Any]:
    files = ((name, f) for name, folder in folders.items() for f in sorted(folder.glob("curve-*")))
    curves = {name + _PHASES[f.stem]: read_json(f) for name, f in files}
    return {title: points for title, points in curves.items() if points}


def _examples(job: Job, labels: Any) -> list[dict[str, Any]]:
    """Spread evenly over the test split."""
    test = job.table("test")
    test = test.take(list(range(0, len(test), -(-len(test) // _EXAMPLES))))
    for system in ("bart", "reranked"):
        test = test.append_column(system, rows_for(test, job.table(system))["reply"])
    test = test.append_column("relation", rows_for(test, labels)["relation"])
    adaptive = rows_for(test, job.table("adaptive")).to_pylist()
    return [example | own for example, own in zip(test.to_pylist(), adaptive, strict=True)]
