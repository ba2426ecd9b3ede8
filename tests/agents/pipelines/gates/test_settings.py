import pytest

from agents.setup.configuration.services import configure
from quad.core.errors import InvalidInput
from quality.gates.services import policy_for, rules_for

FILE = """\
organization = "acme"

[gates]
advisory = ["Drift"]
min_confidence_percent = 70

[[repositories]]
name = "shop"
project = "SHOP"
url = "{url}"

[repositories.gates]
protected_paths = ["billing/", "*.sql"]
second_approver = true
"""


def test_the_configuration_file_sets_thresholds_and_rules(acme, remote, tmp_path):
    [repository] = configure(FILE.format(url=remote.url).encode(), tmp_path).repositories
    policy, rules = policy_for(acme.pk), rules_for(repository)
    assert (policy.advisory, policy.min_confidence_percent, policy.max_files) == (["drift"], 70, 10)
    assert (rules.protected_paths, rules.second_approver, rules.automatic_draft) == ("billing/\n*.sql", True, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("= 70", "= 0.7", "line 5: min_confidence_percent"),
        ('"Drift"', '"draft"', "line 4: advisory"),
        ("second_approver", "second_aprover", "line 14: second_aprover: unknown key. Did you mean second_approver"),
        ("= true", "= true\nautomatic_draft = true", "line 7: An automatic draft"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(acme, remote, tmp_path, old, new, message):
    with pytest.raises(InvalidInput, match=message):
        configure(FILE.format(url=remote.url).replace(old, new).encode(), tmp_path)
    assert not policy_for(acme.pk).advisory


def test_an_admin_changes_the_thresholds_of_their_own_organization(acme, owner, outsider, client_as):
    url = "/admin/quality/gatepolicy/add/"
    fields = vars(policy_for(acme.pk)) | {"organization": acme.pk, "advisory": ["size"], "max_layers": 2}
    client_as(outsider).post(url, fields)
    assert policy_for(acme.pk).max_layers == 3

    client_as(owner).post(url, fields)
    assert (policy_for(acme.pk).max_layers, policy_for(acme.pk).advisory) == (2, ["size"])
