"""Git LFS files, written by the specification and not by QUAD's own code."""

import hashlib

LFS_ATTRIBUTES = "*.csv filter=lfs diff=lfs merge=lfs -text\n"


def pointer_to(content):
    oid = hashlib.sha256(content).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n".encode()


def put_in_storage(remote, content):
    oid = hashlib.sha256(content).hexdigest()
    file = remote.bare / "lfs/objects" / oid[:2] / oid[2:4] / oid
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file
