import pytest

pytestmark = pytest.mark.slow


def test_a_suite_gets_its_own_postgresql(run):
    script = 'psql "$DATABASE_URL" -tc "create table t (); select current_user, current_database(), inet_server_port()"'
    outcome = run(
        script, services=["postgresql"], variables={"PGUSER": "shop", "PGDATABASE": "orders", "PGPORT": "6543"}
    )
    assert outcome.output.split()[-5:] == ["shop", "|", "orders", "|", "6543"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_each_run_gets_an_empty_redis(run, settings, sandbox):
    settings.SANDBOX = sandbox
    script = (
        "redis-cli -h redis incr visits" if sandbox != "none" else 'redis-cli -s "${REDIS_URL#unix://}" incr visits'
    )
    assert [run(script, services=["redis"]).output for _ in range(2)] == ["1\n", "1\n"]


def test_mysql_has_the_user_and_the_database_that_ci_names(run):
    variables = {"MYSQL_USER": "shop", "MYSQL_PASSWORD": "it's \\ odd", "MYSQL_DATABASE": "orders"}
    query = "create table t (n int); select database(), 6 * 7"
    script = f'MYSQL_PWD="$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u shop -N -e "{query}" orders'
    assert run(script, seconds=300, services=["mysql"], variables=variables).output == "orders\t42\n"
