"""Dense vectors: filled in a slice at a time after indexing, cheapest first, and used once a stage is whole."""

import re
import time
from collections.abc import Iterator

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from pgvector.django import MaxInnerProduct

from indexing.languages.paths import PathKind
from indexing.models import Embedding, Index, IndexedFile
from indexing.retrieval.corpus import Corpus
from indexing.retrieval.digests import CHUNK, read_lines, read_outline
from indexing.retrieval.queries import Query
from indexing.retrieval.signals import Evidence
from indexing.store.embedding import ModelUnavailable, embed_texts, load_embedder

NEAREST = 100
MAX_QUESTION_LENGTH = 800
MAX_CHUNKS_PER_FILE = 120
_FILES_PER_QUERY = 100
_STAGES = {
    Index.Vectors.FILES: (PathKind.SOURCE, PathKind.TEST, PathKind.DOCS, PathKind.CONFIGURATION),
    Index.Vectors.SYMBOLS: (PathKind.SOURCE,),
}


def ready_stage(index: Index) -> int:
    is_on = settings.EMBEDDING_MODEL and index.vector_model == settings.EMBEDDING_MODEL
    return index.vectors if is_on else Index.Vectors.NONE


def needs_vectors(index: Index) -> bool:
    if not (settings.EMBEDDING_MODEL and index.is_searchable):
        return False
    return ready_stage(index) < Index.Vectors.SYMBOLS or any(_lacking(index, stage).exists() for stage in _STAGES)


def describe_vectors(index: Index) -> str:
    if not settings.EMBEDDING_MODEL:
        return "Search matches words only, since searching by meaning is turned off."
    if ready_stage(index) == Index.Vectors.SYMBOLS:
        return "Search matches words and meaning."
    if ready_stage(index) == Index.Vectors.FILES:
        return (
            "Search matches words, and the meaning of whole files. That of single definitions is still being indexed."
        )
    if index.vector_problem:
        return "The embedding model is not available, so search matches words only."
    return "Search matches words only for now, since the code's meaning is still being indexed."


def fill_vectors(index: Index, *, seconds: float) -> bool:
    """Work for about this long, and return whether everything is done."""
    row = Index.objects.filter(pk=index.pk)
    try:
        embedder = load_embedder(download=True)
    except ModelUnavailable as error:
        row.update(vector_problem=error.message)
        raise
    model, deadline = settings.EMBEDDING_MODEL, time.monotonic() + seconds
    row.update(vector_problem="", vector_model=model, vectors=ready_stage(index))
    for stage in _STAGES:
        for blob_id, texts in _texts_to_embed(index, stage):
            vectors = zip(texts, embedder.embed(list(texts.values())), strict=True)
            rows = [Embedding(blob_id=blob_id, model=model, line=line, vector=vector) for line, vector in vectors]
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)
            if time.monotonic() > deadline:
                return False
        row.filter(vectors__lt=stage).update(vectors=stage)
    return True


def prune_vectors() -> None:
    if settings.EMBEDDING_MODEL:
        Embedding.objects.exclude(model=settings.EMBEDDING_MODEL).delete()


def is_question(query: Query) -> bool:
    """A whole ticket does not fit the model's window, and has words enough to do without it."""
    return len(query.text) <= MAX_QUESTION_LENGTH


def meaning_of(index: Index, corpus: Corpus, query: Query) -> Evidence | None:
    """How near each file and chunk is to the query: 1 for the nearest, falling to 0 at the last that is looked at."""
    embedded = embed_texts([_as_words(query.text)]) if ready_stage(index) and is_question(query) else None
    if embedded is None:
        return None
    candidates = Embedding.objects.filter(model=index.vector_model, blob__files__index=index)
    if ready_stage(index) == Index.Vectors.FILES:
        candidates = candidates.filter(line=Embedding.CARD)
    measured = candidates.annotate(distance=MaxInnerProduct("vector", embedded[0])).order_by("distance")
    nearest = list(measured.values_list("blob__files__path", "line", "distance")[:NEAREST])

    files, chunks = np.zeros(len(corpus.files)), np.zeros(len(corpus.chunks))
    for path, line, distance in reversed(nearest):
        if (number := corpus.numbers.get(path)) is not None:
            files[number] = (nearest[-1][2] - distance) / (nearest[-1][2] - nearest[0][2] or 1)
            if line != Embedding.CARD:
                chunks[corpus.chunk_at(number, line)] = files[number]
    return Evidence({"meaning": files}, {"meaning": chunks})


def card_for(path: str, outline: str) -> str:
    """A file's path and the names that it defines, as plain words."""
    names = dict.fromkeys(symbol.name for symbol in read_outline(outline).symbols if not symbol.name.startswith("__"))
    return _as_words(f"{path}: {', '.join(list(names)[:30])}")


def _lacking(index: Index, stage: Index.Vectors) -> QuerySet[IndexedFile]:
    first_line = Embedding.CARD if stage == Index.Vectors.FILES else 1
    made = Embedding.objects.filter(blob=OuterRef("blob"), model=settings.EMBEDDING_MODEL, line=first_line)
    return index.files.filter(~Exists(made), skipped="", kind__in=_STAGES[stage])


def _texts_to_embed(index: Index, stage: Index.Vectors) -> Iterator[tuple[int, dict[int, str]]]:
    """Each blob that lacks this stage's vectors, with their texts by line. The caller stores them as it goes."""
    lacking = _lacking(index, stage).values_list("blob_id", "path", "blob__outline", "blob__chunks", "blob__content")
    while rows := list(lacking[:_FILES_PER_QUERY]):
        for blob_id, path, outline, chunks, content in rows:
            if stage == Index.Vectors.FILES:
                yield blob_id, {Embedding.CARD: card_for(path, outline)}
            else:
                lines = read_lines(bytes(content))
                spans = np.frombuffer(chunks, CHUNK)[["start", "end"]][:MAX_CHUNKS_PER_FILE].tolist()
                yield blob_id, {start: _as_words(" ".join(lines[start - 1 : end])) for start, end in spans}


def _as_words(code: str) -> str:
    """The model was trained on prose, and would spend most of its short window on punctuation."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?:[^\w,:]|_)+", " ", code)
