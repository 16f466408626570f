"""The content of ``advice.json``; docs/guide/choose-a-method.md lists the keys."""

from typing import Any

import pandas as pd

from circdem.commands import advice_wording as wording
from circdem.commands.advice_findings import Findings
from circdem.commands.advice_plan import EFFECTS, AdvicePlan
from circdem.evaluation import MAIN_ALPHA
from circdem.store.output_folder import FORMAT_VERSION


def settings_record(plan: AdvicePlan) -> dict[str, Any]:
    return plan.experiment.record | {
        "methods": [method.id for method in plan.methods],
        "alpha": MAIN_ALPHA,
        "seed": plan.seed,
        "simulators": list(plan.scenarios),
        **EFFECTS.model_dump(mode="json", include={"changed_share", "log2fc_range"}),
        "features_tested": len(plan.experiment.counts),
        "features_simulated": plan.features_simulated,
    }


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return the rows with None for NaN, which JSON lacks."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def advice_record(findings: Findings) -> dict[str, Any]:
    plan, decision = findings.plan, findings.race.decision
    analyses = {
        result.hypothesis.name: {
            "status": str(result.outcome.status),
            "message": result.outcome.message,
            "significant": result.significant,
        }
        for result in findings.results
    }
    return {
        "format_version": FORMAT_VERSION,
        "method": decision.advised,
        "conclusion": str(decision.conclusion),
        "summary": wording.summary(findings),
        "tied_with": list(decision.tied),
        "analysis": next(iter(analyses.values()), None),
        "analyses": analyses,
        "methods_paragraph": wording.methods_paragraph(findings)
        if findings.results and not findings.failed
        else None,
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
