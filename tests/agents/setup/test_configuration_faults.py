"""A configuration file that cannot be read says why."""

import pytest

from agents.setup.configuration.schema import read_configuration
from quad.core.errors import InvalidInput

START = 'organization = "acme"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```toml\n{START}```\n", "Remove the lines of ```"),
        (f"{START}[gates]\nmax_files =\xa010\n", "line 3, column 12). That is a no-break space"),
        (f"{START}[gates]\n\u200bmax_files = 10\n", "That is a zero width space"),
        (f"{START}[gates]\nadvisory = [“drift”]\n", "straight double quotes"),
        (f"{START}[gates]\nmax_assumed_percent = 30%\n", "with no unit"),
        (f"{START}[gates]\nmax_files = true\n", "line 3: max_files: write a number"),
        (f'{START}[gates]\nadvisory = "drift"\n', "line 3: advisory: write a list in square brackets"),
        (f"{START}[[gates]]\nmax_files = 10\n", "line 2: gates: write this table's name in single brackets"),
        ('organization = "\uff41\uff43\uff4d\uff45"\n', "line 1: organization: it needs a plain letter or digit"),
    ],
)
def test_the_message_names_the_cause(text, cause):
    with pytest.raises(InvalidInput) as refused:
        read_configuration(text.encode())
    assert cause in refused.value.message
