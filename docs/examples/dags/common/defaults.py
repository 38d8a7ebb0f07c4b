"""What every DAG starts from."""

from datetime import timedelta

import pendulum
from airflow.providers.smtp.notifications.smtp import SmtpNotifier

START = pendulum.datetime(2025, 1, 1, tz="UTC")


def default_args(team: str, retries: int = 2) -> dict:
    """Failures are retried, then mailed to the team."""
    return {
        "owner": team,
        "retries": retries,
        "retry_delay": timedelta(minutes=5),
        "on_failure_callback": SmtpNotifier(to=f"{team}@example.com", subject="{{ ti.task_id }} failed"),
    }
