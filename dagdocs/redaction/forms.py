"""The forms in which credentials are commonly written.

A form has a name for messages, needles in lower case, and a pattern that is tried where a needle stands. The group
`secret` is what gets masked, or else the whole match.
"""

from typing import NamedTuple

# The shape alone is proof.
SHAPES = {
    "an AWS access key": (("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}\b"),
    "a GitHub token": (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(gh._|github_pat_)\w{30,}"),
    "a GitLab token": (("glpat-",), r"glpat-[\w-]{20,}"),
    "a Slack token": (("xox", "xapp-"), r"(xox[abeprs]|xapp)-\d[\w-]{9,}"),
    "a Google API key": (("aiza",), r"AIza[\w-]{30,}"),
    "a Google OAuth secret": (("ya29.", "gocspx-"), r"(ya29\.|GOCSPX-)[\w.-]{20,}"),
    "an API key": (
        ("sk-", "sk_live_", "rk_live_", "sk_test_"),
        r"sk-(?=[\w-]{0,40}[A-Z])[\w-]{20,}|[sr]k_(live|test)_\w{16,}",
    ),
    "a SendGrid key": (("sg.",), r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    "a Databricks token": (("dapi",), r"dapi[0-9a-f]{32}"),
    "an access token": (
        ("hf_", "npm_", "pnu_", "pnb_", "pypi-"),
        r"(hf|npm|pn[ub])_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}",
    ),
    "a JSON web token": (("eyj",), r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+(\.[\w-]*)?"),
    "a private key": (("private key",), r"PRIVATE KEY( BLOCK)?-----(?P<secret>([\w\s+/=\\:,'\"]|-(?!--)){32,})"),
    "a webhook's secret": (
        ("hooks.", "/webhook", "webhook.office.com/", "/bot/v2/hook/", "hc-ping.com/", "pagerduty.com/", "/with/key/"),
        r"(hooks\.slack\.com/\w{1,20}|hooks\.zapier\.com/hooks/\w{1,20}(?=/\d+/)|hooks\.chime\.aws/incomingwebhooks"
        r"|(?<=/api)/webhooks(?=/\d{10})|(?<=office\.com)/webhook|(?<=office365\.com)/webhook"
        r"|webhook\.office\.com/\w{1,20}|/bot/v2/hook|hc-ping\.com|pagerduty\.com/integration|/with/key)"
        r"/(?P<secret>[\w/@-]{12,})",
    ),
    "a chat webhook's secret": (("/hooks/",), r"/hooks/(?P<secret>(?=[a-z]*\d)[a-z0-9]{26})(?![\w.])"),
    "a Telegram bot's token": ((":aa",), r"(?<=\d{6}):(?P<secret>AA[\w-]{30,})"),
    "a bot's token": (("/bot",), r"/bot\d{5,}(:|%3A)(?P<secret>[\w-]{8,})"),
}

# What matches is judged as a password: a reference such as `$PASSWORD` stays.
PASSWORDS = {
    "a password in a URL": (
        ("://",),
        r"""://[^\s:/'"]{0,256}+:(?P<secret>[^\s'"/]{1,256}|(?!\d+[/?#])[^\s'"@]{1,256})@""",
    ),
    "a password in a JDBC URL": (
        ("jdbc:oracle:",),
        r"""(?i)jdbc:oracle:\w{1,8}:[^\s/@]{1,100}/(?P<secret>"[^"\n]{1,256}"|[^\s@]{1,256})@""",
    ),
    "a password in an Oracle login": (
        ("sqlplus", "sqlldr", "expdp", "impdp", "rman ", "userid="),
        r"(?i)\b((sqlplus|sqlldr|expdp|impdp|rman)(\.exe)?( +(-\w+|target|\\\n)){0,8} +|userid=)"
        r"""\\?['"]?[\w$#{}]{1,100}/(?P<secret>\\?"[^"\n]{1,256}"|\{\{[^{}]{0,200}\}\}|[^\s'"`@]{1,256})""",
    ),
    "a password in a command": (
        (" -u ", "--user", "--proxy-user"),
        r"""( -u |--(proxy-)?user[ =])['"]?(?!jdbc:)[\w.@\\-]{1,100}:(?!\d+\s|/)['"]?(?P<secret>[^\s'"`]+)""",
    ),
    "a password given to OpenSSL": (("-pass",), r"""-pass(in|out) pass:(?P<secret>[^\s'"`]+)"""),
    "a password piped into a command": (
        ("echo ",),
        r"""echo (-n )?['"]?(?P<secret>[^\s'"|]{1,256}+)['"]? ?\| ?(sudo -S|kinit|[^\n|]{0,200}--password-stdin)""",
    ),
    "a password in a statement": (
        ("identified ",),
        r"""(?i)identified (with \w{1,40} )?by ['"](?P<secret>[^\s'";]+)""",
    ),
    "a storage account's key": (
        ("account.key.",),
        r"""account\.key\.[\w.]{1,200}['"]?(=|, ?)['"]?(?P<secret>[^\s'"`]+)""",
    ),
    "a password in a netrc line": (("machine ",), r"machine \S{1,256}\s+login \S{1,256}\s+password (?P<secret>\S+)"),
}

# What matches is judged as a token: words stay too.
TOKENS = {
    "a token in a URL": (("://",), r"://(?P<secret>[A-Za-z0-9_]{20,256}+):?@(?![\w.]{1,100}\.windows\.net)"),
    "a key in a URL": (("key=", "code="), r"(?<=[?&])(key|code)=(?P<secret>[\w%=+-]{20,})(?![\w./])"),
    "a token in a header": (  # but not a word of a sentence, as in "basic authentication."
        ("bearer ", "basic "),
        r"(?i:bearer|basic) (?![A-Z]?[a-z]{1,20}(-[a-z]{1,20})?\.*(?![\w.~+/=-]))(?P<secret>[\w.~+/=-]{8,})",
    ),
}

# Looser ways to give a value to a sensitive key: what ends just before the key, and what leads from it to the value.
# Prose fits these too, so only a value that looks random is masked.
PAIRS = (
    (r"""\w\(['"]""", r"""['"], ?(default(_var)?=)?(?=['"])"""),  # getenv("TOKEN", "x")
    (r"\b(set|setx|setenv|ENV) +", r" +"),
    (r"""name['"]?[:=] ?['"]?""", r"""['"]?,?\s+['"]?value['"]?[:=] ?"""),  # as Kubernetes lists an environment
    ("", r" [(\[][\w, ]{1,30}[)\]]: +"),  # a prompt, or an argument in a docstring
    ("", r"`?( is:?|:? defaults to) +"),
)


class Option(NamedTuple):
    """A short option that gives a password to some programs. To others, as in `mkdir -p`, it means something else."""

    flag: str
    programs: str  # a pattern, searched for in the command up to the flag
    attached: bool = False  # the password must follow at once: in `mysql -p shop`, `shop` is a database
    after: str = ""  # the sign that parts the user's name from the password


OPTIONS = [
    Option("-P", r"sqlcmd|bcp|freebcp|[oit]sql|bsqldb|sqsh|mssql-cli|mosquitto_[ps]ub|ipmitool|(un)?zip"),
    Option("-p", r"(docker|podman|buildah|skopeo|nerdctl|oras|registry|auth|az|acr|oc|cf|tabcmd) login"),
    Option("-p", r"users create|create_user|create-admin"),
    Option("-p", r"mongo(sh|dump|restore|export|import|stat|top|files)?"),
    Option("-p", r"cqlsh|beeline|cypher-shell|hdbsql|couchbase-cli|rabbitmqadmin|ncftp(get|put)?|twine upload"),
    Option("-p", r"sshpass(?=[ '\",]*$)"),  # a later `-p` is the port of `ssh`
    Option("-p", r"mysql(dump|admin|import|sh|pump|check)?|mariadb|7za?|(un)?rar", attached=True),
    Option("-a", r"(redis|valkey|keydb)-(cli|benchmark)"),
    Option("-a", r"https?(?= )", after=":"),
    Option("-w", r"ldap(search|add|modify|delete|whoami|passwd)|vsql"),
    Option("-k", r"openssl (enc|aes-\w+)"),
    Option("-u", r"curl", after=":"),
    Option("-u", r"lftp", after=","),
    Option("-U", r"curl", after=":"),
    Option("-U", r"smbclient|rpcclient|smbget", after="%"),
]
