from unittest.mock import Mock

import numpy as np
import pytest

from gitops.repositories.services import sync_repository
from indexing.models import Embedding, Index
from indexing.search import tasks
from indexing.search.services import embed_texts, search
from indexing.store import embedding, vectors
from indexing.store.services import index_of, update_index
from indexing.store.vectors import fill_vectors, needs_vectors
from quad.jobs.models import Job, State
from tests.indexing.conftest import STORE
from tests.support.jobs import run_jobs

CONCEPTS = [("tax", "duty"), ("shipping", "postage"), ("user", "visitor")]


class Thesaurus:
    """Stands in for the model, which cannot be downloaded in a test: it knows three pairs of synonyms."""

    def embed(self, texts):
        rows = np.array([[sum(map(text.lower().count, words)) for words in CONCEPTS] + [0.5] for text in texts])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture
def model(settings, monkeypatch):
    settings.EMBEDDING_MODEL = "test/thesaurus"
    for module in (embedding, vectors):
        monkeypatch.setattr(module, "load_embedder", lambda download: Thesaurus())


def test_turned_off(store):
    result = search(store, "tax")
    assert not result.used_vectors
    assert "turned off" in result.note
    assert embed_texts(["tax"]) is None
    assert not needs_vectors(index_of(store))


def test_search_does_without_vectors_until_a_stage_is_whole(store, model):
    assert not fill_vectors(index_of(store), seconds=0)
    assert list(Embedding.objects.values_list("line", flat=True)) == [Embedding.CARD]
    waiting = search(store, "postage")
    assert (waiting.files, waiting.used_vectors) == ([], False)
    assert "still being indexed" in waiting.note

    assert fill_vectors(index_of(store), seconds=60)
    assert index_of(store).vectors == Index.Vectors.SYMBOLS
    found = search(store, "postage")
    assert (found.files[0].path, found.used_vectors) == ("shop/shipping.py", True)
    assert "query is long" in search(store, "postage " * 200).note


def test_the_job_gives_up_its_worker_after_each_slice(store, model, monkeypatch):
    monkeypatch.setattr(tasks, "VECTOR_SLICE_SECONDS", 0)
    run_jobs()
    job = Job.objects.get(kind="indexing.vectors")
    assert job.state == State.DONE
    assert job.attempt > len(STORE)


def test_a_push_keeps_vectors_in_use_and_adds_only_its_own(store, store_remote, model):
    run_jobs()
    before = Embedding.objects.count()
    store_remote.commit({"shop/a.py": "def tax_due(): ...\n"})
    sync_repository(store)
    update_index(store)
    assert search(store, "duty").used_vectors
    run_jobs()
    assert Embedding.objects.count() == before + 2
    assert not needs_vectors(index_of(store))


def test_another_model_starts_over(store, model, settings):
    run_jobs()
    settings.EMBEDDING_MODEL = "test/another"
    assert not search(store, "duty").used_vectors
    tasks.catch_up()
    run_jobs()
    tasks.prune()
    assert search(store, "duty").used_vectors
    assert set(Embedding.objects.values_list("model", flat=True)) == {"test/another"}


def test_a_model_that_cannot_be_had_is_said_and_search_goes_on(store, settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path / "nothing")
    run_jobs()
    index, result = index_of(store), search(store, "tax")
    assert index.status == Index.Status.SYNCED
    assert "QUAD_EMBEDDING_MODEL" in index.vector_problem
    assert "not available" in result.note
    assert result.files[0].path == "shop/tax.py"
    assert embed_texts(["tax"]) is None


def test_a_failed_download_is_not_repeated_at_once(settings, tmp_path, monkeypatch):
    settings.EMBEDDING_MODEL, settings.CACHE_FOLDER = "test/remote", tmp_path
    download = Mock(side_effect=OSError("no network"))
    monkeypatch.setattr(embedding, "_download", download)
    assert embed_texts(["only the batch job downloads"]) is None
    for _ in range(2):
        with pytest.raises(embedding.ModelUnavailable, match="no network"):
            embedding.load_embedder(download=True)
    assert download.call_count == 1


@pytest.mark.slow  # It downloads 23 MB.
def test_the_real_model_finds_code_by_meaning(store, settings):
    settings.EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
    assert fill_vectors(index_of(store), seconds=60)
    assert search(store, "delivery charge").files[0].path == "shop/shipping.py"
    assert np.linalg.norm(embed_texts(["a \ud800 lone surrogate"])[0]) == pytest.approx(1, abs=1e-4)
