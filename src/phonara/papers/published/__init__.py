"""The known papers: the `PAPER` of every module in this package."""

from phonara.core.discovery import members
from phonara.core.errors import PhonaraError
from phonara.core.measure import plain_name
from phonara.core.prose import listing, quoted, suggestion
from phonara.papers.paper import Paper


def all_papers() -> dict[str, Paper]:
    return {paper.name: paper for paper in members(__name__, "PAPER")}


def find_paper(name: str) -> Paper:
    papers = all_papers()
    for paper in papers.values():
        if plain_name(paper.name) == plain_name(name):
            return paper
    raise PhonaraError(
        f"There is no paper {quoted(name)}.{suggestion(name, papers)} The papers are "
        f"{listing(papers, most=20)}."
    )
