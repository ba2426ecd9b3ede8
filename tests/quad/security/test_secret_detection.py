"""Ordinary secrets, which only their name or their place gives away, and the ordinary code that resembles them."""

import base64
import json
import re
from urllib.parse import quote

import pytest

from quad.security.detection.known import KnownSecrets
from quad.security.masking import adds_placeholder, mask, restore

RANDOM, WORD, ODD = "Xk29fLq8Zr71", "marmalade", "7k#q2w!x9v$c(4n*8b"
HEX = "0a1b2c3d4e5f6071" + "8293a4b5c6d7e8f9"
SECRET_OBJECT = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\n"

# A path, and its text with § for the secret. Any value is a secret here, even a plain word.
PASSWORDS = [
    ("settings.py", 'SECRET_KEY = "§"'),
    ("settings.py", "DATABASES = {'default': {'USER': 'shop', 'PASSWORD': '§'}}"),
    ("settings.py", 'EMAIL_HOST_PASSWORD: str = "§"'),
    ("settings.py", 'SECRET_KEY = os.environ.get("SECRET_KEY", "§")'),
    ("settings.py", 'SECRET_KEY = env("SECRET_KEY", default="§")'),
    ("settings.py", 'SECRET_KEY = (\n    "§"\n)'),
    ("settings.py", 'DB_PASSWORD_PROD = """§"""'),
    ("app.py", 'app.config["SECRET_KEY"] = b"§"'),
    ("app.py", 'connect(host="db", user="shop", passwd="§")'),
    ("app.py", 'if password == "§":'),
    ("app.py", 'DSN = "host=db user=shop password=§ dbname=shop"'),
    ("app.py", "DSN = \"host=db password='§' dbname=shop\""),
    ("app.py", 'BROKER = "amqp://shop:§@broker/shop"'),
    ("config.js", "const dbPassword = process.env.DB_PASSWORD || '§';"),
    ("config.ts", "export default { clientSecret: `§`, port: 1 }"),
    ("main.go", 'var dbPassword string = "§"'),
    ("main.go", 'jwtSecret := []byte("§")'),
    ("main.go", 'sql.Open("mysql", "shop:§@tcp(db:3306)/shop")'),
    ("Db.java", 'private static final String DB_PASS =\n    "§";'),
    ("Db.java", 'source.setPassword("§");'),
    ("Db.java", 'properties.put("password", "§");'),
    ("Db.cs", 'var c = "Server=db;User Id=sa;Password=§;Encrypt=true";'),
    ("main.rs", 'const API_KEY: &str = "§";'),
    ("main.c", '#define WIFI_PASSWORD "§"'),
    ("wp-config.php", "define( 'DB_PASSWORD', '§' );"),
    ("database.php", "'password' => env('DB_PASSWORD', '§'),"),
    ("mail.rb", "config.smtp = { :password => '§' }"),
    ("build.gradle", "    storePassword '§'"),
    ("init.sql", "CREATE USER shop WITH PASSWORD '§';"),
    ("init.sql", "CREATE USER shop IDENTIFIED BY '§';"),
    ("appsettings.json", '{"ConnectionStrings": {"Shop": "Server=db;Uid=sa;Pwd=§"}}'),
    ("config.json", '{"db":{"password":"§"}}'),
    ("task.json", '[{"name": "DB_PASSWORD", "value": "§"}]'),
    ("app.properties", "spring.datasource.password=§"),
    ("app.properties", "url=jdbc:postgresql://db/shop?user=shop&password=§&ssl=true"),
    ("app.properties", "url=jdbc:sqlserver://db;user=sa;password=§;encrypt=true"),
    ("app.properties", "url=jdbc:oracle:thin:shop/§@db:1521:shop"),
    ("app.properties", "db.password=${DB_PASSWORD:§}"),
    ("settings.xml", "<server><password>§</password></server>"),
    ("web.config", '<add key="SmtpPassword" value="§" />'),
    ("context.xml", '<Resource username="shop" password="§"/>'),
    ("hibernate.cfg.xml", '<property name="connection.password">§</property>'),
    ("site.xml", "<name>db.password</name>\n<value>§</value>"),
    ("app.ini", "[db]\npassword = §\nhost = db"),
    (".my.cnf", "[client]\npassword=§"),
    ("config.toml", 'api_key = "§"'),
    ("prod.tfvars", 'db_password = "§"'),
    ("variables.tf", 'variable "db_password" {\n  type = string\n  default = "§"\n}'),
    (".envrc", "export DB_PASSWORD=§"),
    (".envrc", "export API_TOKEN='§'"),
    (".npmrc", "//npm.example.com/:_authToken=§"),
    (".pgpass", "db:5432:shop:shop:§"),
    (".git-credentials", "https://shop:§@git.example.com"),
    (".htpasswd", "shop:§"),
    ("_netrc", "machine example.com login shop password §"),
    ("db/password.txt", "§"),
    ("redis.conf", "requirepass §"),
    ("Dockerfile", "ENV DB_PASSWORD §"),
    ("Dockerfile", "ENV A=1 DB_PASSWORD=§ B=2"),
    ("deploy.sh", "PGPASSWORD=§ psql -h db"),
    ("deploy.sh", "mysql -u shop -p§ shop"),
    ("deploy.sh", "tool --password § --verbose"),
    ("deploy.sh", "tool --db-password=§ --verbose"),
    ("deploy.sh", "curl -u shop:§ https://example.com"),
    ("deploy.sh", "docker login -u shop -p § example.com"),
    ("compose.yml", "environment:\n  POSTGRES_PASSWORD: § # Change it."),
    ("compose.yml", "environment:\n  - MYSQL_ROOT_PASSWORD=§"),
    ("compose.yml", 'environment:\n  - "MYSQL_ROOT_PASSWORD=§"'),
    ("compose.yml", "environment:\n  DB_PASSWORD: ${DB_PASSWORD:-§}"),
    ("compose.yml", 'command: ["redis-server", "--requirepass", "§"]'),
    ("values.yaml", "auth: {user: shop, password: §}"),
    ("values.yaml", "adminPassword: >-\n  §\nreplicas: 2"),
    ("values.yaml", "password: &shared §"),
    ("pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: MODE\n    value: fast"),
    ("pod.yaml", "env:\n  - value: §\n    name: DB_PASSWORD"),
    ("shop.yaml", SECRET_OBJECT + "data:\n  anything: §\ntype: Opaque"),
    ("shop.yaml", "stringData:\n  file: |\n    §\n" + SECRET_OBJECT),
    ("shop.json", '{"kind": "Secret", "data": {"anything": "§"}}'),
    ("", "E   OperationalError: could not connect with host=db user=shop password=§ dbname=shop"),
    ("", "2026-01-02 10:00 + export DB_PASSWORD=§"),
    ("", "It fails with\n\n    password: §\n"),
    ("", "E   assert {'PASSWORD': '§'} == {}"),
    ("", json.dumps({"text": '{"password": "§"}'}, ensure_ascii=False)),
]
# Here a plain word would be code or prose.
TOKENS = [
    ("config.yml", "sms:\n  token: §"),
    ("config.yml", "api_keys:\n  - §"),
    ("config.yml", "passwords:\n  shop: §"),
    ("secrets.yml", "mailer: §"),
    ("settings.py", 'STRIPE_KEY = "§"'),
    ("settings.py", 'PASSWORD_FOR_REPLICA = "§"'),
    ("settings.py", 'SECRET_KEY = os.getenv("SK", "§")'),
    ("settings.py", 'API_KEYS = [\n    "§",\n]'),
    ("client.py", 'get(url, auth=("shop", "§"))'),
    ("client.py", 'smtp.login("shop@example.com", "§")'),
    ("client.py", 'headers = {"Authorization": "Token §"}'),
    ("client.py", "# The old password: §"),
    ("Db.java", 'DriverManager.getConnection(url, "shop", "§");'),
    ("", "curl -H 'X-Api-Key: §' example.com"),
    ("", "> Authorization: Bearer §"),
    ("", "The staging password is §."),
    ("", "**Password:** `§`"),
    ("", "password = §"),
    ("", "\x1b[31mpassword=§\x1b[0m"),
]


def assert_only_the_value_is_hidden(path, template, value):
    for line_end in ("\n", "\r\n"):
        around = (template + "\n").replace("\n", line_end)
        text = around.replace("§", value)
        masked = mask(text, path)
        assert masked == around.replace("§", mask(value, known=KnownSecrets([value])))
        assert value not in masked
        assert mask(masked, path) == masked
        assert restore(masked, text, path) == text


@pytest.mark.parametrize(("path", "template"), PASSWORDS)
def test_passwords_are_masked(path, template):
    for value in (RANDOM, WORD, HEX, "hunter2", "Sl4sh/Pass+88", "p4$$w0rd!#x", "80417263"):
        assert_only_the_value_is_hidden(path, template, value)


@pytest.mark.parametrize(("path", "template"), TOKENS)
def test_tokens_are_masked(path, template):
    for value in (RANDOM, HEX, "3f2b8c1e-77aa-4bcd-9e10-5d6c7b8a9f00"):
        assert_only_the_value_is_hidden(path, template, value)


@pytest.mark.parametrize(("path", "template"), PASSWORDS + TOKENS)
def test_a_file_that_is_pasted_or_logged_is_masked_without_its_name(path, template):
    if path not in (".htpasswd", "db/password.txt", "secrets.yml"):
        assert RANDOM not in mask(template.replace("§", RANDOM))


@pytest.mark.parametrize(
    "value",
    [
        ODD,
        "correct horse battery staple",
        "pä55-wörd",
        "a{b}c%d9<e>",
        "$ecret99x",
        "(x9)[y];z,",
        "django-insecure-a=b&c",
        "super-secret-key",
        "P@ssw0rd",
    ],
)
@pytest.mark.parametrize(
    ("path", "template"),
    [("a.py", 'SECRET_KEY = "§"'), ("a.yml", "db_password: §"), ("a.ini", "password=§"), (".pgpass", "*:*:*:shop:§")],
)
def test_odd_values_are_masked_whole(path, template, value):
    assert_only_the_value_is_hidden(path, template, value)


@pytest.mark.parametrize(
    "token",
    [
        "SG." + HEX[:22] + "." + (HEX * 2)[:43],
        f"{HEX}-us12",
        f"110201543:{HEX}AbC",
        "SK" + HEX,
        "sq0csp-" + (HEX * 2)[:43],
    ],
)
def test_the_librarys_tokens_are_masked_with_no_name_beside_them(token):
    assert_only_the_value_is_hidden("", "call('§')", token)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("views.py", 'password = form["password"]'),
        ("package.json", '"hash-password": "^1.2.1",'),
        ("views.py", 'password = request.POST.get("password1", "")'),
        ("views.py", "def log_in(token: str, password: SecretStr | None = None) -> Token:"),
        ("views.py", "authenticate(username=username, password=password)"),
        ("views.py", "connect(user=name, password=self.secret, host=host)"),
        ("views.py", 'SECRET_KEY = os.environ["DJANGO_SECRET_KEY"]'),
        ("views.py", 'fields = ["password", "surname"]'),
        ("views.py", 'token = jwt.encode(claims, key, algorithm="HS256")'),
        ("views.py", 'dsn = f"host={host} password={password}"'),
        ("views.py", 'dsn = "host=db password=" + password + " port=5432"'),
        ("views.py", 'password = getpass("Password: ")'),
        ("views.py", 'PASSWORD_FIELD = "user_password"\nTOKEN_URL = "https://example.com/oauth2/token"'),
        ("views.py", 'cache_key = "profile_v2"\nkey = "item-1"\ntoken = "identifier"'),
        ("views.ts", "const type = hidden ? 'password' : 'visible';"),
        ("views.ts", "interface Login { password: string; apiKey?: string }"),
        ("user.go", 'Password string `json:"password" db:"password"`'),
        ("en.json", '{"password": "Password", "forgotPassword": "Forgot your password?"}'),
        ("de.json", '{"password": "Passwort", "secret": "Mot de passe", "newPassword": "パスワード"}'),
        ("config/locales/nl.yml", "password: wachtwoord"),
        ("ci.yml", "password: ${{ secrets.PASSWORD }}\nid-token: write\nsecrets: inherit"),
        ("compose.yml", "DB_PASSWORD: ${DB_PASSWORD}\nDB_PASSWORD_FILE: /run/secrets/db\nsecrets:\n  - db-login"),
        ("chart.yaml", SECRET_OBJECT + "data:\n  password: {{ .Values.password | b64enc }}"),
        ("pod.yaml", "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: shop\n      key: password"),
        ("map.yaml", SECRET_OBJECT + "---\nkind: ConfigMap\ndata:\n  colour: turquoise"),
        ("openapi.yaml", "password:\n  type: string\n  description: What the user logs in with"),
        ("deploy.sh", 'mysql -p"$DB_PASSWORD" && docker login --password-stdin example.com; cd "$PWD"'),
        ("main.tf", "password = var.db_password"),
        ("", "tests/test_login.py::test_password[empty] PASSED\n--- PASS: TestToken2Expires (0.00s)"),
        ("", "The password is wrong, and the token was refused. Password: required"),
        ("", "http://localhost:8000/login?next=me@example.com"),
    ],
)
def test_ordinary_code_stays_readable(path, text):
    assert mask(text, path) == text
    if "locales" not in path:
        assert mask(text) == text


LONG = "insecure-7k#q2w!x9v$c4n8b1m6z0l5p3r"


@pytest.mark.parametrize(
    ("value", "printed", "expected"),
    [
        (RANDOM, f"assert '{RANDOM}' == 'other'", "assert '§' == 'other'"),
        (LONG, f"assert '{LONG[:12]}...{LONG[-13:]}' == 'other'", "assert '§...§' == 'other'"),
        (LONG, f"'{LONG[:5]}[25 chars]{LONG[-5:]}' != 'other'", "'§[25 chars]§' != 'other'"),
        (HEX, f"cut at {HEX[:20]}", "cut at §"),
        (ODD, f"GET /?p={quote(ODD, safe='')}", "GET /?p=§"),
        (r"a\"b9\\c7", repr('a"b9\\c7'), "'§'"),
        (base64.b64encode(RANDOM.encode()).decode(), f"got {RANDOM}", "got §"),
        (WORD, f"{WORD}s are not {WORD}", f"{WORD}s are not §"),
        (LONG, "an insecure-looking line", "an insecure-looking line"),
    ],
)
def test_known_values_are_masked_however_they_are_printed(value, printed, expected):
    masked = mask(printed, known=KnownSecrets([value]))
    assert re.sub(r"\[secret-\w+\]", "§", masked) == expected


def test_an_altered_placeholder_is_still_one():
    hidden = mask(RANDOM, known=KnownSecrets([RANDOM]))
    for altered in (hidden, hidden[1:-1], hidden[:12] + "]", "[secret-...]"):
        assert adds_placeholder("", altered)
    assert not adds_placeholder(hidden, f"{hidden} {hidden} values[secret] secret-key")


@pytest.mark.parametrize(
    "unit", ["password=", 'password="', "token(", "password:\n", " key: |\n", "mysql ", "pw", "<pw>", "${pw:"]
)
def test_repetitive_text_comes_through(unit):
    """A pattern that backtracked would never finish these."""
    text = unit * (50_000 // len(unit))
    assert restore(mask(text), text) == text
