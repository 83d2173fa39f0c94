"""Files that exist to hold secrets, known by their names."""

import re

_SETTINGS = r"(?:json|ya?ml|toml|ini|cfg|conf|txt|env|properties|xml|csv)"
_NAMES = re.compile(
    rf"""(?:^|/)(?:
        \.env(?:rc)?(?:[._-][^/]*)? | [^/]+\.env(?:\.(?:local|dev|development|prod|production|staging|test))?
        | \.flaskenv | \.dev\.vars(?:\.[^/]+)? | local\.settings\.json
        | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials | \.s3cfg | \.boto
        | \.dockercfg | \.docker/config\.json | \.kube/config | [^/]*kubeconfig(?:\.ya?ml)?
        | \.vault[._-]?(?:token|pass\w*)
        | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[\w-]+)?
        | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate|tfstate\.backup)
        | (?:terraform|[^/]*secrets?(?:\.auto)?)\.tfvars(?:\.json)?
        | \.?(?:secrets?|credentials) | (?:[^/]*[._-])?(?:secrets?|credentials)(?:\.\w+)?\.{_SETTINGS}
        | (?:client_secret|service[_-]?account[_-]?key|[^/]*firebase-adminsdk)[^/]*\.json | service[_-]?account\.json
        | (?:auth|token)\.json
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = re.compile(r"(?i)(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema)(?:$|[._-])")
# A name such as `.env.py` must not keep a program from review.
_PROGRAM = re.compile(r"(?i)\.(?:py|[cm]?[jt]sx?|rb|php|go|rs|java|kt|cs|swift|c|cc|cpp|h|sh|bash|ps1|pl|lua|sql)$")


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_NAMES.search(path)) and not _TEMPLATE.search(name) and not _PROGRAM.search(name)
