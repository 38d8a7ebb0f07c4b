"""A small catalog that has something for every page."""

from dagdocs.model import Argument, Asset, AssetCondition, Finding, Group, Link, Place, Schedule, Unknown
from tests.builders import catalog, dag, task

ORDERS = Asset("orders", "s3://lake/orders")
CHANGE_OF_CLOCKS = Schedule("cron", ("0 6 * * 1-5",), timezone="Europe/Paris")

INGEST = dag(
    "ingest",
    "wait>eu.load_orders",
    task("wait", operator="S3KeySensor", kind="sensor", connections=("lake",), timeout=600.0),
    task(
        "eu.load_orders",
        group="eu",
        operator="SQLExecuteQueryOperator",
        doc="Copies *new* rows.",
        retries=3,
        pool="warehouse_slots",
        connections=("warehouse",),
        variables=("region",),
        outlets=(ORDERS,),
        arguments=(Argument("sql"), Argument("queue", "heavy")),
        place=Place("dags/sales/ingest.py", 21),
    ),
    file="dags/sales/ingest.py",
    line=7,
    description="Loads the shop's orders.",
    doc="# ingest\n\nRuns **before** the reports.",
    cron="0 6 * * 1-5",
    schedule=CHANGE_OF_CLOCKS,
    owners=("data",),
    tags=("sales", "tier-1"),
    groups=(Group("eu", "eu", doc="The European shops."),),
    parameters=(Argument("full_refresh"),),
    assumptions=("The Variable `region` takes its default.",),
    start_date="2026-01-01T00:00:00+00:00",
    catchup=False,
)
MARTS = dag(
    "marts",
    "build>test",
    task("build", connections=("warehouse",), inlets=(ORDERS,)),
    task("test", links=(Link("triggers", "report"), Link("triggers", "elsewhere"))),
    file="dags/sales/marts.py",
    schedule=Schedule("assets", assets=AssetCondition("all", (ORDERS,))),
    owners=("analytics",),
    tags=("sales",),
)
REPORT = dag(
    "report",
    task("send", retries=Unknown("the Variable retries is not declared"), condition="if env == …"),
    file="dags/finance/report.py",
    status="partial",
    owners=("finance",),
)
CLEANUP = dag("cleanup", "a>b", "b>c", "c>a", status="failed", cron="@daily", schedule=Schedule("cron", ("@daily",)))

PLATFORM = catalog(
    INGEST,
    MARTS,
    REPORT,
    CLEANUP,
    findings=[
        Finding("cycle", "error", CLEANUP.file, 3, "cleanup", "The tasks a, b and c form a cycle.", task="a"),
        Finding(
            "unresolved",
            "info",
            REPORT.file,
            9,
            "report",
            "The graph depends on the Variable env.",
            cause=Place("dags/common.py", 4),
            remedy="Declare it with `--variable env=VALUE`.",
            setting="variables.env",
        ),
    ],
)
