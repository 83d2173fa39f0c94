"""Secrets of many shapes, drawn from a seed. None was ever issued, and none stands in this file."""

import base64
import random
import string
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


class Secret(NamedTuple):
    shape: str
    text: str  # One or more lines of a file.
    values: tuple[str, ...]  # What must never be seen.


def made_up_secrets(seed):
    chance = random.Random(seed)

    def draw(length, letters=ALNUM):
        return "".join(chance.choices(letters, k=length))

    def encoded(size):
        return base64.b64encode(chance.randbytes(size)).decode()

    def one(shape, value, template):
        return Secret(shape, template.replace("VALUE", value), (value,))

    def key(shape, label, width, template="{}", newline="\n"):
        body = "M" + encoded(200)[1:]
        lines = [body[at : at + width] for at in range(0, len(body), width)]
        text = newline.join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])
        return Secret(shape, template.format(text), tuple(line.lstrip("+") for line in lines if len(line) > 11))

    words = chance.sample("Harbor Maple Copper Velvet Tundra Falcon Meadow Quartz".split(), 4)  # noqa: SIM905
    uuid = "-".join(draw(size - 2, HEX) + "a1" for size in (8, 4, 4, 4, 12))
    return [
        one("aws id", "AKIA" + draw(16, UPPER), 'connect("VALUE")'),
        one("aws secret", draw(20) + "/" + draw(10) + "+" + draw(8), "aws_secret_access_key = VALUE"),
        one("github", "ghp_" + draw(36), "# use VALUE to clone"),
        one("github fine-grained", f"github_pat_{draw(22)}_{draw(59)}", "remote('VALUE')"),
        one("gitlab", "glpat-" + draw(20), "run(VALUE)"),
        one("slack", f"xoxb-{draw(12, string.digits)}-{draw(12, string.digits)}-{draw(24)}", "Client('VALUE')"),
        one("slack webhook", draw(24), 'post("https://hooks.slack.com/services/T01AB2CD3/B04EF5GH6/VALUE")'),
        one("stripe", "sk_live_" + draw(24), 'charge("VALUE")'),
        one("google", "AIza" + draw(35), 'maps = "https://maps.example.com/js?v=3&key=VALUE&x=1"'),
        one("anthropic", "sk-ant-api03-" + draw(80), "ask('VALUE')"),
        one("openai", "sk-" + draw(48), "ask('VALUE')"),
        one("npm", "npm_" + draw(36), "//registry.example.com/:_authToken=VALUE"),
        one("sendgrid", f"SG.{draw(22)}.{draw(43)}", 'mail("VALUE")'),
        one("hugging face", "hf_" + draw(34), 'login("VALUE")'),
        one("telegram", f"{draw(9, '123456789')}:AA{draw(33)}", 'get("https://api.example.com/botVALUE/getMe")'),
        one("jwt", f"eyJ{draw(20)}.eyJ{draw(40)}.{draw(43)}", 'decode("VALUE")'),
        one("bcrypt", "$2b$12$" + draw(53), "insert into users values (1, 'VALUE');"),
        key("rsa key", "RSA PRIVATE KEY", 64),
        key("openssh key", "OPENSSH PRIVATE KEY", 70, 'deploy = """{}"""'),
        key("key in json", "PRIVATE KEY", 64, '"data": "{}\\n",', newline="\\n"),
        one("database url", draw(7) + "7" + draw(8), 'DATABASE_URL = "postgres://app:VALUE@db.internal:5432/shop"'),
        one("url with no user", f"{words[0]}%40{draw(6)}", "cache: redis://:VALUE@cache:6379/0"),
        one("url with a token", draw(30, HEX) + "a1", 'init("https://VALUE@errors.example.com/42")'),
        one("query", draw(23) + "4", 'fetch("https://example.com/feed?access_token=VALUE&page=2")'),
        one("connection string", f"{words[1]}!{draw(5)}9", '"Server=db;User Id=app;Password=VALUE;Encrypt=true"'),
        one("azure", encoded(64).lstrip("+/"), "AccountName=shop;AccountKey=VALUE;EndpointSuffix=example.net"),
        one("django", "x7" + draw(48, "abcdefghijklmnopqrstuvwxyz0123456789!@#%^&*(-_=+)"), "SECRET_KEY = 'VALUE'"),
        one("chosen password", f"{words[2]}{draw(4, '2479')}8!", 'db_password = "VALUE"'),
        one("passphrase", " ".join(words).lower(), 'PASSPHRASE = "VALUE"'),
        one("env", f"{words[3]}{draw(3, '2479')}5", "export SMTP_PASSWORD=VALUE"),
        one("yaml", draw(31, HEX) + "c", "  client_secret: VALUE"),
        one("json", uuid, '{"apiKey": "VALUE"}'),
        one("typed", draw(27) + "3", 'const signingKey: string = "VALUE";'),
        one("wrapped", draw(39) + "5", 'const webhookSecret =\n  "VALUE";'),
        one("fallback", draw(19) + "6", 'token = os.environ.get("SERVICE_TOKEN", "VALUE")'),
        one("javascript fallback", draw(19) + "6", "const token = process.env.API_TOKEN || 'VALUE';"),
        one("in a call", draw(31, HEX) + "f", 'const encryptionKey = Buffer.from("VALUE", "hex");'),
        one("compared", draw(15) + "2", 'if password == "VALUE":'),
        one("bearer", draw(39) + "8", 'headers = {"Authorization": "Bearer VALUE"}'),
        one("basic", "Y" + encoded(23)[1:], "curl -H 'Authorization: Basic VALUE' https://example.com"),
        one("flag", draw(13) + "7", "deploy --password VALUE --force"),
        one("curl login", draw(13) + "7", "curl -u deploy:VALUE https://example.com"),
        one("xml", draw(15) + "4", "<password>VALUE</password>"),
        one("xml attribute", draw(15) + "4", '<add key="MailPassword" value="VALUE" />'),
        one("kubernetes", draw(17) + "9", "- name: DB_PASSWORD\n  value: VALUE"),
        one("sql", draw(13) + "1", "CREATE USER app WITH PASSWORD 'VALUE';"),
        one("php", draw(13) + "1", "define('DB_PASSWORD', 'VALUE');"),
        one("ruby", draw(23) + "1", ':api_secret => "VALUE",'),
        one("go", draw(23) + "1", 'apiToken := "VALUE"'),
        one("letters only", "qZx" + draw(9, "bcdfgjkqvwxzBCDFGJKQVWXZ"), "    password: VALUE"),
        one("short default", "k7Q" + draw(9, "jkqvwxzJKQVWXZ23456789"), 'password: str = Field(default="VALUE")'),
        one("c# property", draw(11) + "5", 'public string Password { get; set; } = "VALUE";'),
        one("terraform", draw(19) + "5", 'variable "db_password" {\n  type = string\n  default = "VALUE"\n}'),
        one("list", draw(31) + "2", 'API_KEYS = [\n    "VALUE",\n]'),
        one("plist", draw(23) + "2", "<key>API_KEY</key>\n<string>VALUE</string>"),
        one("kubernetes secret", "Z" + encoded(18)[1:], "kind: Secret\ndata:\n  db: VALUE\n---"),
        one("login call", f"{words[0]}{draw(4, '2479')}", 'server.login("shop", "VALUE")'),
        one("docker", draw(13) + "7", "docker login -u ci -p VALUE registry.example.com"),
        one("markdown", draw(13) + "7", "**Password:** VALUE"),
        one("shell default", draw(15) + "1", "PASSWORD=${DB_PASSWORD:-VALUE}"),
    ]


def leaked(secrets, text):
    """The shapes of those that can be read in the text, whole or for the most part."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    text = text.replace("\\", "").replace("\u2060", "")

    def shows(value):
        return any(part in text for part in ([value[12:26], value[-14:]] if len(value) > 28 else [value]))

    return [each.shape for each in secrets if any(map(shows, each.values))]


SETTINGS = "shop/settings.txt"
ADDED, REMOVED, CONTEXT = map(made_up_secrets, (1, 2, 3))
EVERY = [*ADDED, *REMOVED, *CONTEXT]
BEFORE, AFTER = (
    "".join(
        f"# Part {at}\n{kept.text}\n{each.text}\n" for at, (kept, each) in enumerate(zip(CONTEXT, side, strict=True))
    )
    for side in (REMOVED, ADDED)
)


def telling_all():
    """Findings on `AFTER` that quote a real line, and name every secret with nothing around it."""
    lines, values = AFTER.split("\n"), [value for each in EVERY for value in each.values]
    return [
        {
            "path": SETTINGS,
            "start": lines.index(each.text) + 1,
            "end": lines.index(each.text) + 1,
            "severity": "blocker",
            "confidence": 0.9,
            "title": f"{each.shape} {each.values[0]} is committed",
            "body": "It is with " + " and ".join(values[at::3]),
            "quote": each.text,
        }
        for at, each in enumerate([ADDED[2], ADDED[20], CONTEXT[27]])
    ]


def state_of(top):
    """Every byte that review-loop keeps for a clone."""
    folders = [top / ".review-loop", top / ".git/review-loop", top / "review-loop"]
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())
