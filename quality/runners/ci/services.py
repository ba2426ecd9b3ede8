"""The servers that a CI job starts, and the names and ports that it gives them."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from quality.runners.ci.commands import Invocation
from quality.runners.ci.workflows import Container, Job, container_of, mapping, read_yaml

_NAMES = {"postgresql": r"postgres|postgis|pgvector|timescale", "mysql": r"mysql|mariadb", "redis": r"redis|valkey"}
_DRIVERS = {
    "postgresql": r"""psycopg|asyncpg|["']pg["']|org\.postgresql|jackc/pgx|lib/pq|tokio-postgres""",
    "mysql": r"(?i)mysqlclient|pymysql|aiomysql|mysql2|mysql-connector|go-sql-driver/mysql",
    "redis": r"(?<![\w-])(?:django-|io|go-)?redis\b|\bjedis\b",
}
_PORTS = {"postgresql": ("5432", "PGPORT"), "mysql": ("3306", "MYSQL_TCP_PORT"), "redis": ("6379", "REDIS_PORT")}
_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_STARTS = re.compile(r"(?:systemctl|service|docker run)\b")


def services_for_drivers(dependencies: str) -> tuple[str, ...]:
    """A project that can use several databases is tested on PostgreSQL."""
    names = [name for name, pattern in _DRIVERS.items() if re.search(pattern, dependencies)]
    return tuple(name for name in names if name != "mysql" or "postgresql" not in names)


def _composed(call: Invocation, files: Mapping[str, bytes]) -> Iterator[Container]:
    words = call.words
    chosen = [word for word in words if word.endswith((".yml", ".yaml"))]
    wanted = [word for word in words[words.index("up") + 1 :] if not word.startswith("-")]
    for name in chosen or _COMPOSE_FILES:
        content = files.get(posixpath.normpath(posixpath.join(call.folder, name)), b"")
        # With none of its variables set, Compose takes their defaults.
        services = mapping(read_yaml(re.sub(rb"\$\{\w+:?-([^}]*)}", rb"\1", content)).get("services"))
        yield from (container_of(one, "environment") for key, one in services.items() if key in wanted or not wanted)


def _containers(job: Job, calls: Sequence[Invocation], files: Mapping[str, bytes]) -> Iterator[Container]:
    yield from job.services
    yield from (Container(step.action) for step in job.steps)
    for call in calls:
        if re.match(r"docker[ -]compose\b", call.command) and "up" in call.words:
            yield from _composed(call, files)
        elif _STARTS.match(call.command):
            yield Container(call.command, dict(re.findall(r"(?:-e|--env) (\w+)=([\w.-]*)", call.command)))


def _settings(name: str, container: Container) -> dict[str, str]:
    given = {key.replace("MARIADB_", "MYSQL_"): text for key, text in container.variables.items() if "$" not in text}
    port, variable = _PORTS[name]
    published = re.search(rf"(\d+):{port}\b", " ".join(container.ports))
    found = {variable: published[1]} if published and published[1] != port else {}
    if name == "postgresql":
        names = {
            "PGUSER": given.get("POSTGRES_USER"),
            "PGDATABASE": given.get("POSTGRES_DB") or given.get("POSTGRES_USER"),
        }
        return found | {key: text for key, text in names.items() if text}
    keys = ("MYSQL_DATABASE", "MYSQL_USER", "MYSQL_PASSWORD", "MYSQL_ROOT_PASSWORD") if name == "mysql" else ()
    return found | {key: given[key] for key in keys if key in given}


def services_of(job: Job, calls: Sequence[Invocation], files: Mapping[str, bytes]) -> dict[str, dict[str, str]]:
    """Each with the variables that tell the sandbox how to start it. `calls` are the job's."""
    return {
        name: _settings(name, container)
        for container in _containers(job, calls, files)
        for name, pattern in _NAMES.items()
        if re.search(pattern, container.image)
    }
