from agents.gateway.prompt import Part
from agents.pipelines.work import Work


def guidance_parts(work: Work) -> list[Part]:
    return []
