"""The content of ``advice.json``; docs/guide/choose-a-method.md lists the keys."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import SETTINGS, AdvicePlan
from circdem.commands.experiment import called
from circdem.core.study import sizes_label
from circdem.evaluation import MAIN_ALPHA
from circdem.selection.race import SIMULATORS
from circdem.store.output_folder import FORMAT_VERSION


def settings_record(plan: AdvicePlan) -> dict[str, Any]:
    study = plan.prepared.study
    return {
        "reference": study.group_names[0],
        "compared": study.group_names[1],
        "samples_per_group": sizes_label(study.sizes),
        "design": asdict(plan.prepared.design),
        "methods": [method.id for method in plan.methods],
        "alpha": MAIN_ALPHA,
        "seed": plan.seed,
        "simulators": list(SIMULATORS),
        **SETTINGS.model_dump(mode="json", include={"changed_share", "log2fc_range"}),
        "features_tested": len(study.counts),
        "features_simulated": len(plan.simulated.study.counts),
    }


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """JSON has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def advice_record(findings: Findings) -> dict[str, Any]:
    plan, decision, outcome = findings.plan, findings.race.decision, findings.outcome
    analysis = outcome and {
        "status": str(outcome.status),
        "message": outcome.message,
        "significant": None if outcome.table is None else int(called(outcome.table).sum()),
    }
    return {
        "format_version": FORMAT_VERSION,
        "method": decision.advised,
        "conclusion": str(decision.conclusion),
        "summary": wording.summary(findings),
        "tied_with": list(decision.tied),
        "analysis": analysis,
        "methods_paragraph": None if findings.results is None else wording.methods_paragraph(findings),
        "caveats": [wording.basis(plan), *wording.caveats(plan)],
        "settings": settings_record(plan),
        "described_method": decision.method,
        "evidence": _rows(findings.evidence),
        "recall_by_effect": _rows(findings.recall_by("log2fc_from")),
        "recall_by_count": _rows(findings.recall_by("mean_count_from")),
        "power": _rows(findings.power),
        "finalists": _rows(findings.race.finalists),
        "standings": _rows(findings.race.standings),
    }
