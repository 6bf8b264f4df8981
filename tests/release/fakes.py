"""Made-up secrets. They are assembled here, so that no file of the project holds one."""

import random
import string

ALNUM = string.ascii_letters + string.digits


def drawn(length, alphabet=ALNUM):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKEN = "hf" + "_" + drawn(34, string.ascii_letters)
KEY_LINES = [drawn(length, ALNUM + "+/") for length in (64, 65, 66, 18)]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"]
)

# Each is a secret, and the text in which it counts as one.
SECRETS = [
    (TOKEN, "{}是密钥"),
    ("ghp" + "_" + drawn(36), "git clone with {}"),
    ("github" + "_pat_" + drawn(82), "{}"),
    ("glpat" + "-" + drawn(20), "{}"),
    ("AK" + "IA" + drawn(16, string.ascii_uppercase + "234567"), "id={}"),
    ("AI" + "za" + drawn(35), "?key={}&q=1"),
    ("xox" + "b-1234567890-" + drawn(24), "{}"),
    ("pypi" + "-AgE" + drawn(90), "{}"),
    ("sk" + "-proj-" + drawn(48), "{}"),
    ("nvapi" + "-" + drawn(64), "{}"),
    (f"eyJ{drawn(20)}.eyJ{drawn(40)}.{drawn(43)}", "{}"),
    (drawn(32), "Authorization: Bearer {}"),
    (drawn(12), "postgres://ada:{}@db.internal/runs"),
    ("tr0ub4dor&3", 'password = "{}"'),
    (drawn(40, "0123456789abcdef"), "wandb.login(key='{}')"),
    (drawn(33), 'os.environ["SERVICE_API_KEY"] = "{}"'),
    (drawn(31), '{{"apiKey": "{}"}}'),
    (drawn(30), 'client_secret: str = "{}"'),
    (drawn(29), "export ACCESS_TOKEN={}"),
]
