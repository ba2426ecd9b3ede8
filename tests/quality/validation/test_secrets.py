TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def test_an_added_secret_is_pointed_at_and_never_quoted(validate):
    [finding] = validate({"a.py": "A = 1\n"}, {"a.py": f'A = 1\nB = "{TOKEN}"\n'})
    assert (finding.line, finding.title, finding.is_syntax_error) == (2, "Secret", False)
    assert TOKEN[4:12] not in finding.message


def test_a_secret_that_was_there_is_not_added(validate):
    assert validate({"a.py": f'B = "{TOKEN}"\n'}, {"a.py": f'A = 1\nC = "{TOKEN}"\n'}) == []
