"""Removes the caches of repositories that have gone, and keeps the other mirrors small."""

import shutil
from datetime import timedelta

from django.conf import settings

from gitops.git.commands import run_git
from gitops.git.lfs import downloads_folder
from gitops.mirrors.checkouts.history import histories_folder
from gitops.mirrors.mirror import Mirror
from gitops.models import Repository
from quad.core.caches import is_older, prunes_caches

_UUID = "-".join("[0-9a-f]" * length for length in (8, 4, 4, 4, 12))


@prunes_caches
def prune_mirrors() -> None:
    repositories = {str(repository.cache_key): repository for repository in Repository.objects.all()}
    for cache in settings.CACHE_FOLDER.glob(f"*/{_UUID}*"):
        # A young one may belong to a repository that is being connected.
        if cache.name[:36] not in repositories and is_older(cache, timedelta(days=1)):
            shutil.rmtree(cache, ignore_errors=True)
    # Trees that no branch holds are rebuilt from their changes when they are wanted again.
    config = {"gc.auto": "2000", "gc.autoDetach": "false", "gc.pruneExpire": "30.days.ago"}
    for mirror in map(Mirror, repositories.values()):
        if (mirror.folder / "fetched").exists():
            run_git(mirror.folder, "gc", "--auto", "--quiet", config=config, check=False)


@prunes_caches
def prune_checkout_caches() -> None:
    for store in histories_folder().glob("*/*/"):
        if is_older(store, timedelta(days=2)):
            shutil.rmtree(store, ignore_errors=True)
    for mirror in settings.CACHE_FOLDER.glob("mirrors/*/"):
        for content in downloads_folder(mirror).glob("*"):
            if content.is_file() and is_older(content, timedelta(days=14)):
                content.unlink(missing_ok=True)
