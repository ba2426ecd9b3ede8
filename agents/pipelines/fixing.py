from quality.evidence.services import prove

from agents.pipelines.work import Draft, Work


def prove_and_fix(work: Work, draft: Draft) -> Draft:
    prove(work.job, work.base, draft.tree)
    return draft
