"""Notes the calls that would reach a network, a database or another program while a file is parsed."""

import re
from collections.abc import Sequence

from dagdocs.evaluator.machine import Library, Machine
from dagdocs.evaluator.values import MISSING, Unknown, UnseenCall, Value

_HTTP = "(get|post|put|patch|delete|head|request)"
_CALLS = re.compile(
    rf"""
      (requests|httpx)\.((Session|session|Client)\(\)\.)?{_HTTP}
    | urllib\.request\.(urlopen|urlretrieve) | urllib3\.(PoolManager\(\)\.)?request
    | socket\.(create_connection|gethostbyname|getaddrinfo) | (ftplib|smtplib)\.\w+\(\)\.login
    | subprocess\.(run|call|check_call|check_output|getoutput|Popen) | os\.(system|popen)
    | (psycopg2?|pymysql|MySQLdb|mysql\.connector|pyodbc|snowflake\.connector|cx_Oracle|oracledb)\.connect
    | sqlalchemy\.create_engine\(\)\.(connect|execute|begin) | pandas\.read_(sql|sql_query|sql_table|gbq)
    | boto3\.((session\.)?Session\(\)\.)?client\(\)\.(?!get_paginator|get_waiter)
      (get|list|describe|head|put|scan|query)\w*
    | google\.cloud\.[\w.]*Client\(\)\.(query|access_secret_version|(get|list)_\w+)
    | [\w.]*(Hook|Connection)\.(get_connections?|get_connection_from_secrets|get_hook|get)
    | [\w.]*Hook\(\)\.(run|(get|list|read|check_for|download|exists)\w*)
    """,
    re.VERBOSE,
)


class IoWatcher(Library):
    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        if callee.dotted and (_CALLS.fullmatch(callee.dotted) or _reads_url(callee.dotted, args)):
            note_io(vm, callee.dotted)
            io_calls(vm).append(UnseenCall(callee.dotted, tuple(args), kwargs, callee.call))
        return MISSING


def io_calls(vm: Machine) -> list[UnseenCall]:
    return vm.once(io_calls, list)


def note_io(vm: Machine, function: str) -> None:
    """The last two parts of a function's dotted name are how people know it."""
    vm.io.append((vm.site, ".".join(function.split(".")[-2:])))


def _reads_url(function: str, args: Sequence[Value]) -> bool:
    source = args[0] if args and function.startswith(("pandas.read_", "polars.read_")) else None
    return isinstance(source, str) and "://" in source and not source.startswith("file:")
