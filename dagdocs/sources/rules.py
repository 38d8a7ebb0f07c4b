"""What no tree of files hands out."""

import re

CACHE_FOLDER = ".dagdocs_cache"
UNLISTED = frozenset({".git", CACHE_FOLDER, "__pycache__", ".DS_Store"})  # left out of every listing
MAX_SIZE = 100 * 2**20

OUTSIDE = "it lies outside the root"
IGNORED = "git ignores it"

_PRIVATE_FOLDER = re.compile(rf"(^|/)(\.git|\.ssh|\.aws|\.gnupg|\.kube|{re.escape(CACHE_FOLDER)})(/|$)")
_DOTENV = re.compile(r"\.env([._-].*)?|\.envrc|\.flaskenv|.*\.env")
_KEY_FILE = re.compile(
    r".*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx)|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?"
    r"|[._]netrc|\.(pgpass|my\.cnf|pypirc|npmrc|htpasswd|git-credentials|boto|s3cfg|databrickscfg)"
)


def refusal(path: str, is_file: bool = True) -> str | None:
    """Why a path is withheld for its name alone. Ask about a symbolic link and about its target."""
    path = path.lower()
    if private := _PRIVATE_FOLDER.search(path):
        return f"it belongs to {private[2]}"
    name = path.rpartition("/")[2]
    if is_file and _DOTENV.fullmatch(name):
        return "it is a dotenv file"
    if is_file and _KEY_FILE.fullmatch(name):
        return "it is a key or credentials file"
    return None


def size_refusal(size: int) -> str | None:
    return f"it is larger than {MAX_SIZE // 2**20} MB" if size > MAX_SIZE else None
