from tests.support.remotes import git


def push(remote):
    git(remote.clone, "commit", "--quiet", "--message=More")
    git(remote.clone, "push", "--quiet", remote.url, "HEAD:main")


def add_submodule(remote, path, url, commit):
    for key, value in (("path", path), ("url", url)):
        git(remote.clone, "config", "--file=.gitmodules", f"submodule.{path}.{key}", value)
    git(remote.clone, "add", ".gitmodules")
    git(remote.clone, "update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    push(remote)
