"""Search's accuracy, time and memory, beside bm25s and semble: python -m tests.benchmarks.search CASES FOLDER

CASES has one JSON object a line: `package`, `version`, `problem_statement`, `gold_files` and, optionally, `gold_spans`
(`file`, `start`, `end`). FOLDER holds a git checkout named PACKAGE-VERSION for each release.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from tests.support.remotes import git

HERE = Path(__file__).parent


def run(command, task, scratch):
    env = os.environ | {"SEMBLE_CACHE_LOCATION": tempfile.mkdtemp(dir=scratch), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, input=json.dumps(task), capture_output=True, text=True, env=env, check=False)
    if done.returncode:
        sys.exit(f"{task['engine']} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def multiplied(folder, copies, target):
    """A repository with this many copies of the folder. Each file gains blank lines, so that no blob is shared."""
    names = git(folder, "ls-files", "-z").decode().split("\0")[:-1]
    for copy in range(copies):
        for name in names:
            file = target / f"copy{copy}" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes((folder / name).read_bytes() + b"\n" * copy)
    git(target, "init", "--quiet", "--initial-branch=main")
    git(target, "-c", "core.compression=1", "-c", "core.bigFileThreshold=1", "add", "--all", "--force")
    git(target, "-c", "gc.auto=0", "commit", "--quiet", "--message", "Copies")
    return target


def touches_every_hunk(case, excerpts):
    return all(
        any(
            path == span["file"] and start <= max(span["end"], 1) and span["start"] <= end
            for path, start, end in excerpts
        )
        for span in case["gold_spans"]
    )


def report(results, *, with_accuracy):
    """`results` has, for each engine, a pair of cases and figures for each release. Costs are medians."""

    def per_release(key, form):
        return lambda runs: form.format(median(figures[key] for _, figures in runs))

    def per_case(key, form):
        return lambda runs: form.format(median(value for _, figures in runs for value in figures[key]))

    def share(key, holds):
        def cell(runs):
            pairs = (pair for cases, figures in runs for pair in zip(cases, figures[key], strict=True))
            return f"{100 * fmean(holds(case, answer) for case, answer in pairs):.1f}"

        return cell

    accuracy = {
        f"Acc@{k}": share("files", lambda case, files, k=k: set(case["gold_files"]) <= set(files[:k]))
        for k in (1, 5, 10)
    } | {"Every hunk within 8,000 tokens": share("excerpts", touches_every_hunk)}
    costs = {
        "Cold until searchable, CPU-s": per_release("cold_s", "{:.1f}"),
        "The fetch before that, CPU-s": per_release("fetch_s", "{:.1f}"),
        "Searchable after a one-file push, CPU-s": per_release("push_s", "{:.2f}"),
        "Peak memory of the process, MB": per_release("megabytes", "{:.0f}"),
        "Memory of PostgreSQL, MB": per_release("database_megabytes", "{:.0f}"),
        "A ticket as the query, CPU-ms": per_case("cpu_ms", "{:.0f}"),
        "A ticket as the query, wall ms": per_case("wall_ms", "{:.0f}"),
        "Choosing context, CPU-ms": per_case("context_ms", "{:.0f}"),
    }

    def cell_or_blank(cell, runs):
        try:
            return cell(runs)
        except KeyError:  # This engine, or these cases, have no such figure.
            return ""

    print(f"| | {' | '.join(results)} |\n|---|{'---|' * len(results)}")
    for title, cell in ((accuracy if with_accuracy else {}) | costs).items():
        print(f"| {title} | {' | '.join(cell_or_blank(cell, runs) for runs in results.values())} |")


def main(options, scratch):
    releases = defaultdict(list)
    for case in map(json.loads, options.cases.read_text(encoding="utf-8").strip().split("\n")):
        if options.only in (None, name := f"{case['package']}-{case['version']}"):
            releases[name].append(case)
    if missing := [name for name in releases if not (options.folder / name).is_dir()]:
        sys.exit(f"{options.folder} lacks {', '.join(missing)}.")
    if not releases:
        sys.exit("No case is for that release.")

    engines = {"QUAD": [sys.executable, "-m", "tests.benchmarks.search_quad"]}
    stand_in = None
    if options.peers:
        peer = [options.peers, "-P", HERE / "search_peers.py"]
        engines |= {"bm25s": peer, "semble": peer}
        sample = str(options.folder / next(iter(releases)))
        if stand_in := run(
            peer, {"engine": "semble's model", "folder": sample, "stand_in": f"{scratch}/model"}, scratch
        ):
            print("semble's embedding model cannot be had. A random one stands in, and semble ranks by words only.")

    results = defaultdict(list)
    for name, cases in releases.items():
        folder, pushed = (options.folder / name).resolve(), cases[0]["gold_files"][0]
        if options.copies > 1:
            folder, pushed = multiplied(folder, options.copies, scratch / name), f"copy0/{pushed}"
        queries = [case["problem_statement"] for case in cases]
        task = {"folder": str(folder), "queries": queries, "pushed_file": pushed, "stand_in": stand_in}
        for engine, command in engines.items():
            print(f"{name}: {engine}", file=sys.stderr)
            results[engine].append((cases, run(command, task | {"engine": engine}, scratch)))
    report(results, with_accuracy=options.copies == 1)
    print(f"{sum(map(len, releases.values()))} cases; {os.cpu_count()} cores; load {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", metavar="PACKAGE-VERSION")
    parser.add_argument("--peers", metavar="PYTHON", help="of an environment with bm25s and semble")
    parser.add_argument("--copies", type=int, default=1, help="multiply each repository's size")
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(parser.parse_args(), Path(scratch_folder))
