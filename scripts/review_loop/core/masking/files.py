"""Recognising secrets files, such as `.env` and `id_rsa`, by their names."""

import re

_SETTINGS = r"(?:json|ya?ml|toml|ini|cfg|conf|txt|env|properties|xml|csv)"
_STAGE = r"(?:local|dev|development|prod|production|staging|test)"
_SECRET = r"(?:token|password|passwd|(?:api|secret|private|access)[_-]?key)s?"
_NAMES = rf"""(?ix) (?:^|/)(?:
    \.env(?:rc)?(?:[._-][^/]*)? | [^/]+\.env(?:\.{_STAGE})? | env\.{_STAGE} | \.envs/.+
    | \.flaskenv | \.dev\.vars(?:\.[^/]+)? | local\.settings\.json
    | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials | \.s3cfg | \.boto
    | \.dockercfg | \.docker/config\.json | \.kube/config | [^/]*kubeconfig(?:\.ya?ml)? | \.vault[._-]?pass\w*
    | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[\w-]+)?
    | [^/]+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfstate|tfvars|tfvars\.json)
    | \.?(?:secrets?|credentials) | (?:[^/]*[._-])?(?:secrets?|credentials)(?:\.\w+)?\.{_SETTINGS}
    | \.?secrets/[\w-]+(?:\.{_SETTINGS})? | (?:[\w-]*[_-])?{_SECRET}\.txt | \.(?:[\w-]*[_-])?{_SECRET}
    | (?:client_secret|service[_-]?account[_-]?key|[^/]*firebase-adminsdk)[^/]*\.json | service[_-]?account\.json
    | (?:^|\.[\w-]+/)(?:auth|token)\.json
)$"""
_BACKUP = r"(?i)(?:~|\.(?:bak|backup|old|orig|save)|[ ]copy(?:[ ]\d+)?)+$"
_TEMPLATE = r"(?i)(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema)(?:$|[._-](?!local$))"
# A name such as `.env.py` or `scan-secrets.yml` must not keep a program from review.
_PROGRAM = r"""(?ix)
    \.(?:py|[cm]?[jt]sx?|rb|php|go|rs|java|kt|cs|swift|c|cc|cpp|h|sh|bash|ps1|pl|lua|sql)$
    | (?:^|/)(?:\.github/.*|(?:tasks|handlers|playbooks|workflows)/[^/]*\.ya?ml|(?:s?bin|scripts?)/(?!id_)\w[^/.]*)$
    | (?:^|/)(?:check|create|detect|external|fetch|generate|load|rotate|scan|sealed|set|sync|update)[_-][^/]*\.ya?ml$
    | (?:^|/)(?:Makefile|Dockerfile|README[^/]*|BUILD|kustomization\.ya?ml)$ | (?:^|/)(?:locales?|i18n)/
"""


def is_secrets_file(path: str) -> bool:
    path = re.sub(_BACKUP, "", path)
    name = path.rpartition("/")[2]
    return bool(re.search(_NAMES, path)) and not re.search(_TEMPLATE, name) and not re.search(_PROGRAM, path)
