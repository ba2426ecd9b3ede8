"""Throw-away servers that start inside a run's sandbox, on their usual ports. Their data lasts as long as /tmp."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from quad.runtime.conda import POSTGRESQL, Tool, ensure_installed
from quality.sandbox.toolchains import is_sandboxed

# What CI and Compose files usually call them. In a sandbox, each is the loopback address.
HOST_NAMES = "db database postgres postgresql mysql mariadb redis valkey"


@dataclass(frozen=True)
class Service:
    title: str
    tool: Tool
    start: str  # With the folder of its programs in $programs. It writes its log to $log.
    stop: str
    variables: Callable[[Mapping[str, str], str], dict[str, str]]  # From the suite's, and the folder for sockets.

    def install(self) -> Path:
        return ensure_installed(self.tool, settings.HOME.tools_folder)

    def script(self, prefix: Path) -> str:
        return (
            f'programs={shlex.quote(str(prefix / "bin"))} log="$TMPDIR/{self.tool.name}.log"\n'
            f"address={'127.0.0.1' * is_sandboxed()}\n"
            f'{{ {self.start}\n}} >>"$log" 2>&1 || {{ echo "{self.title} did not start."; cat "$log"; exit 127; }}\n'
        )


def _postgresql_variables(chosen: Mapping[str, str], sockets: str) -> dict[str, str]:
    user, name = chosen.get("PGUSER", "postgres"), chosen.get("PGDATABASE", "postgres")
    port = chosen.get("PGPORT", "5432")
    url = f"{user}@127.0.0.1:{port}/{name}" if is_sandboxed() else f"{user}@/{name}?host={sockets}"
    return {"DATABASE_URL": f"postgresql://{url}", "PGHOST": sockets, "PGUSER": user, "PGDATABASE": name}


def _redis_variables(chosen: Mapping[str, str], sockets: str) -> dict[str, str]:
    port = chosen.get("REDIS_PORT", "6379")
    return {"REDIS_URL": f"redis://127.0.0.1:{port}/0" if is_sandboxed() else f"unix://{sockets}/redis.sock"}


def _mysql_variables(chosen: Mapping[str, str], sockets: str) -> dict[str, str]:
    user, name = chosen.get("MYSQL_USER", "root"), chosen.get("MYSQL_DATABASE", "test")
    password = chosen.get("MYSQL_ROOT_PASSWORD" if user == "root" else "MYSQL_PASSWORD", "")
    url = f"mysql://{user}{f':{password}' * bool(password)}@127.0.0.1:{chosen.get('MYSQL_TCP_PORT', '3306')}/{name}"
    return {"DATABASE_URL": url, "MYSQL_URL": url, "MYSQL_UNIX_PORT": f"{sockets}/mysql.sock", "MYSQL_DATABASE": name}


_START_POSTGRESQL = """\
new=1; [ ! -d "$TMPDIR/postgresql" ] || new=; rm -f "$TMPDIR/postgresql/postmaster.pid" "$TMPDIR"/.s.PGSQL.*
{ [ -z "$new" ] || "$programs"/initdb -D "$TMPDIR/postgresql" -U postgres -A trust -E UTF8 --locale=C --no-sync; } &&
  "$programs"/pg_ctl -D "$TMPDIR/postgresql" -l "$log" -s start \\
    -o "-c fsync=off -c listen_addresses='$address' -c unix_socket_directories=$TMPDIR" &&
  { [ -z "$new" ] || [ "$PGUSER" = postgres ] || "$programs"/createuser -h "$TMPDIR" -U postgres -s -- "$PGUSER"; } &&
  { [ -z "$new" ] || [ "$PGDATABASE" = postgres ] ||
    "$programs"/createdb -h "$TMPDIR" -U postgres -- "$PGDATABASE"; }"""
_START_REDIS = """\
port=0; [ -z "$address" ] || port=${REDIS_PORT:-6379}
"$programs"/redis-server --daemonize yes --dir "$TMPDIR" --save '' --logfile "$log" --pidfile "$TMPDIR/redis.pid" \\
    --bind 127.0.0.1 --port "$port" --unixsocket "$TMPDIR/redis.sock" &&
  wait_for "$programs"/redis-cli -s "$TMPDIR/redis.sock" ping"""
_START_MYSQL = r"""quoted() { printf %s "$1" | sed "s/[\\\\$2]/&&/g"; }
user=$(quoted "${MYSQL_USER:-root}" "'") network=${address:+--bind-address=$address}
cat >"$TMPDIR/mysql.sql" <<END
CREATE DATABASE IF NOT EXISTS \`$(quoted "$MYSQL_DATABASE" '`')\`;
CREATE USER IF NOT EXISTS '$user'@localhost IDENTIFIED BY '$(quoted "$MYSQL_PASSWORD" "'")';
GRANT ALL ON *.* TO '$user'@localhost;
ALTER USER root@localhost IDENTIFIED BY '$(quoted "$MYSQL_ROOT_PASSWORD" "'")';
END
mysqld() { "$programs"/mysqld --no-defaults --user="$(id -un)" --datadir="$TMPDIR/mysql" --skip-log-bin "$@"; }
rm -f "$TMPDIR"/mysql.sock*; : >"$log"
{ [ -d "$TMPDIR/mysql" ] || mysqld --initialize-insecure --innodb-flush-method=nosync; } &&
  { mysqld "${network:---skip-networking}" --mysqlx=OFF --innodb-flush-log-at-trx-commit=0 --performance-schema=OFF \
      --init-file="$TMPDIR/mysql.sql" --pid-file="$TMPDIR/mysql.pid" & } &&
  wait_for grep -q 'ready for connections' "$log" """
_WAIT_FOR = 'wait_for() { for _ in $(seq 600); do "$@" && return; sleep 0.1; done; return 1; }\n'

# Of two that set one variable, the later here wins.
SERVICES = {
    "mysql": Service(
        "MySQL",
        Tool("mysql", "MySQL", ("mysql-server", "mysql-client")),
        _START_MYSQL,
        'kill -9 "$(cat "$TMPDIR/mysql.pid")"',
        _mysql_variables,
    ),
    "redis": Service(
        "Redis",
        Tool("redis", "Redis", ("redis-server",)),
        _START_REDIS,
        'kill -9 "$(cat "$TMPDIR/redis.pid")"',
        _redis_variables,
    ),
    "postgresql": Service(
        "PostgreSQL",
        POSTGRESQL,
        _START_POSTGRESQL,
        'kill -QUIT "$(head -1 "$TMPDIR/postgresql/postmaster.pid")"',
        _postgresql_variables,
    ),
}


def start_script(prefixes: Mapping[Service, Path]) -> str:
    """With no sandbox to end them, the servers are stopped when the shell exits."""
    stop = shlex.quote("; ".join(f"{service.stop} 2>/dev/null" for service in prefixes))
    starts = "".join(service.script(prefix) for service, prefix in prefixes.items())
    return f"trap {stop} EXIT\n{_WAIT_FOR}{starts}" if prefixes else ""
