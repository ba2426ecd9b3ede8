import pytest
from django.urls import reverse

from agents.pipelines.recipes.tasks import start_recipe_search
from quad.core.errors import Forbidden
from quality.suites.services import set_variable
from tests.agents.loop.shop import RUNNER, check
from tests.support.jobs import finish, result_of
from tests.support.remotes import SHOP
from tests.support.replies import calls, done, last_results, run

pytestmark = pytest.mark.slow

WORKS = {"setup_command": "true", "test_command": "cp cases/*.txt tests/a.py && python3 -S -B runner.py {report}"}


@pytest.fixture
def repository(connect):
    return connect(SHOP | {"runner.py": RUNNER, "tests/README": "", "cases/small.txt": check("small", 10, 5)})


def test_the_agent_finds_a_recipe_and_a_maintainer_saves_it(repository, model, maintainer, teammate, client_as):
    set_variable(repository=repository, name="TOKEN", value="hunter22", is_for_setup=True, actor=maintainer)
    leaks = WORKS | {"setup_command": 'echo "token: $TOKEN." | rev; exit 1'}
    model.reply("set_up", calls(run("ls cases"), ("try_recipe", leaks)), calls(("try_recipe", WORKS)))
    client, page = client_as(maintainer), reverse("quality:suites", args=["acme", "shop"])
    assert "Let the agent work it out" in client.get(page).text
    with pytest.raises(Forbidden):
        start_recipe_search(repository=repository, actor=teammate)

    job = start_recipe_search(repository=repository, actor=maintainer)
    assert result_of(job)["passed"] == 1

    assert ". :nekot" in last_results(model.calls[1])
    assert not repository.suite_settings.exists()
    assert "Save this set-up" in client.get(page).text
    client.post(reverse("agents:save_recipe", args=["acme", "shop", job.pk]))
    assert repository.suite_settings.get().test_command == WORKS["test_command"]
    assert "Save this set-up" not in client.get(page).text


def test_a_recipe_that_the_model_only_claims_to_work_is_not_offered(repository, model, maintainer):
    model.reply("set_up", calls(("try_recipe", WORKS | {"test_command": "false {report}"}), done("It works.")))
    assert "found no set-up" in finish(start_recipe_search(repository=repository, actor=maintainer)).error["message"]


def test_a_recipes_output_shows_no_never_send_fixture(connect, model, maintainer):
    repository = connect(SHOP | {".env.test": "COLOUR=mauve\n", "a.txt": "plain\n"})
    prints = WORKS | {"test_command": "cat a.txt .env.test | rev; false {report}"}
    model.reply("set_up", calls(("try_recipe", prints)), calls(done()))
    finish(start_recipe_search(repository=repository, actor=maintainer))
    assert ("nialp" in model.calls[1].prompt, "RUOLOC" in model.calls[1].prompt) == (True, False)
