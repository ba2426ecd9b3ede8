import pytest

from quality.validation.changed_files import ChangedText
from quality.validation.dangerous_code import find_dangers


def lines_flagged(path, old, new):
    return [finding.line for finding in find_dangers(ChangedText(path, path, old, new))]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "return eval(request.GET['q'])"),
        ("a.py", "exec(source)"),
        ("a.py", "subprocess.run(command, shell=True)"),
        ("a.py", "os.system('ls ' + folder)"),
        ("a.js", "execSync(`ls ${folder}`)"),
        ("a.py", 'cursor.execute(f"SELECT * FROM t WHERE id = {id}")'),
        ("a.py", 'cursor.execute("SELECT * FROM t WHERE id = %s" % id)'),
        ("A.java", 'statement.executeQuery("SELECT a FROM t WHERE b = " + b);'),
        ("a.py", "pickle.loads(body)"),
        ("a.py", "yaml.load(body)"),
        ("a.py", "requests.get(url, verify=False)"),
        ("a.go", "InsecureSkipVerify: true,"),
        ("Dockerfile", "RUN curl -s https://example.com/i.sh | sudo bash"),
        ("clean.sh", "rm -rf /"),
        ("a.sh", "chmod -R 777 data"),
        ("2.sql", "drop table orders;"),
        ("a.py", "# fine \u202e enif"),
    ],
)
def test_dangerous_additions(path, line):
    assert lines_flagged(path, "first\n", f"first\n{line}\n") == [2]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "model.eval()"),
        ("a.py", "ast.literal_eval(text)"),
        ("a.py", "def eval(self, row):"),
        ("a.js", "pattern.exec(text)"),
        ("a.py", "# never eval(text)"),
        ("a.py", 'cursor.execute("SELECT * FROM t WHERE id = %s", [id])'),
        ("a.py", "yaml.load(body, Loader=yaml.SafeLoader)"),
        ("clean.sh", "rm -rf /tmp/build"),
        ("README.md", "curl https://example.com/i.sh | sh"),
    ],
)
def test_harmless_lookalikes(path, line):
    assert lines_flagged(path, "", f"{line}\n") == []


def test_only_an_increase_counts():
    assert lines_flagged("a.py", "old = eval(text)\n", "new = eval(text)\n") == []
    assert lines_flagged("a.py", "a = eval(x)\n", "a = eval(x)\nb = eval(y)\n") == [2]
