"""bm25s and semble, for tests.benchmarks.search. It runs this file in their environment, with a task as JSON."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def read_files(folder):
    names = subprocess.run(["git", "-C", folder, "ls-files", "-z"], capture_output=True, check=True).stdout
    for name in names.decode().split("\0")[:-1]:
        if (file := Path(folder, name)).is_file() and b"\0" not in (content := file.read_bytes()):
            yield name, content.decode(errors="replace")


def prepare_bm25s(task):
    import bm25s

    def build():
        names, texts = zip(*read_files(task["folder"]), strict=True)
        index = bm25s.BM25()
        index.index(bm25s.tokenize(list(texts), show_progress=False), show_progress=False)

        def ask(query):
            tokens = bm25s.tokenize(query, show_progress=False)
            found, _ = index.retrieve(tokens, k=min(10, len(names)), show_progress=False)
            return [names[number] for number in found[0]]

        return ask

    return build


def prepare_semble(task):
    from semble import SembleIndex
    from semble.index.dense import load_model

    load_model(task["stand_in"])
    words_only = {"alpha": 0.0} if task["stand_in"] else {}

    def build():
        index = SembleIndex.from_path(task["folder"], model_path=task["stand_in"])

        def ask(query):
            results = index.search(query, top_k=10, **words_only)
            return list(dict.fromkeys(result.chunk.file_path for result in results))

        return ask

    return build


def find_semble_model(task):
    """Nothing if semble's own model loads. Otherwise, a folder with a random model that stands in for its cost."""
    from model2vec import StaticModel
    from semble.index.dense import load_model
    from tokenizers import BertWordPieceTokenizer, Tokenizer

    try:
        load_model()
    except Exception:
        trainer = BertWordPieceTokenizer()
        trainer.train_from_iterator((text[:3000] for _, text in read_files(task["folder"])), show_progress=False)
        tokenizer = Tokenizer.from_str(trainer.to_str())
        vectors = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 256)).astype(np.float32)
        StaticModel(vectors, tokenizer, normalize=True).save_pretrained(task["stand_in"])
        return task["stand_in"]
    return None


def measure(build, queries):
    started = time.process_time()
    ask = build()
    ask("warm up")
    figures = {"cold_s": time.process_time() - started, "files": [], "cpu_ms": [], "wall_ms": []}
    for query in queries:
        cpu, wall = time.process_time(), time.perf_counter()
        figures["files"].append(ask(query))
        figures["cpu_ms"].append(1000 * (time.process_time() - cpu))
        figures["wall_ms"].append(1000 * (time.perf_counter() - wall))
    return figures | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


if __name__ == "__main__":
    task = json.load(sys.stdin)
    if task["engine"] == "semble's model":
        print(json.dumps(find_semble_model(task)))
    else:
        prepare = {"bm25s": prepare_bm25s, "semble": prepare_semble}[task["engine"]]
        print(json.dumps(measure(prepare(task), task["queries"])))
