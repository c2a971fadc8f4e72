"""The labels and report of `boardlens cluster`."""

from importlib.metadata import version
from pathlib import Path
from typing import cast

import pandas as pd
from markupsafe import Markup

from toolkit.cluster.hierarchical.hierarchy import Hierarchy
from toolkit.cluster.validation.evidence import k_evidence
from toolkit.report.manifest import LABELS, file_hash, output_folder, write_text
from toolkit.report.page.blocks import box, captioned, folded, section
from toolkit.report.page.document import render_page
from toolkit.report.page.switch import switch
from toolkit.report.paper import write_csv
from toolkit.report.sections import clusters
from toolkit.report.sections.methods import clustering_text
from toolkit.study.any_table import TableStudy
from toolkit.study.clustered import Clustered

_MOST_FOR_EVIDENCE = 5000  # distinct rows; the gap statistic refits the whole sweep twenty times


def write_table_study(study: TableStudy, out: Path) -> Path:
    hashes = {study.path.name: file_hash(study.path)}
    with output_folder(out, study.clustered.settings, study.quick, hashes, [study.path], LABELS) as folder:
        write_csv(study.labelled(), folder / LABELS)
        write_text(folder / "report.html", _page(study))
    return out / "report.html"


def _page(study: TableStudy) -> str:
    clustered = study.clustered
    found, noise = study.answer()
    sizes = pd.DataFrame(
        {
            "rows": clustered.profiles.sizes,
            "mean_confidence": clustered.consensus().confidence.groupby(clustered.labels).mean(),
        }
    )
    sweeps = switch(
        lambda algorithm: clusters.sweep_panel(clustered, algorithm, True), algorithm=list(clustered.ensemble.sweeps)
    )
    body = [
        section(
            "The answer",
            box("answer", Markup("<p><strong>{}</strong></p>").format(found), noise, clustered.stability.verdict()),
            clusters.profile_panel(clustered, sizes),
        ),
        section("The data", " ".join(study.preparation())),
        section("Are there clusters at all?", clusters.TENDENCY, clusters.tendency_panel(clustered)),
        section(
            "How many clusters?", clusters.SWEEPS, sweeps, clustered.ensemble.overview(), _more_evidence(clustered)
        ),
        section(
            "The consensus",
            clusters.CONSENSUS,
            clusters.consensus_panel(clustered, True),
            clusters.stability_panel(clustered),
        ),
        section("Methods", clustering_text(clustered, "Rows")),
    ]
    footer = f"Made with boardlens {version('boardlens')}."
    return render_page(clustered.settings.title, body, banners=[clusters.QUICK] * study.quick, footer=footer)


def _more_evidence(clustered: Clustered) -> list[Markup]:
    ward = cast(Hierarchy, clustered.ensemble.sweeps["ward"])
    blocks = [folded("Ward's tree, and how its rows divide as k grows", ward.plot_dendrogram(), ward.plot_flow())]
    if len(ward.rows.values) <= _MOST_FOR_EVIDENCE and len(ward.scores) > 1:
        evidence = clustered.cache(k_evidence, ward, references=20, seed=clustered.settings.seed)
        caption = "Only the silhouette and the C-index choose inputs to the consensus."
        blocks.append(
            folded(
                "What five more indices make of Ward's tree", evidence.summary(), captioned(evidence.plot(), caption)
            )
        )
    return blocks
