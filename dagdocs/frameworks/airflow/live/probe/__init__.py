"""The program that the live reader sends to the user's own Airflow. None of it but `content_hash` runs here.

Its modules use the standard library, Airflow and one another, in the syntax of Python 3.6 apart from annotations, which
are never evaluated.
"""

# Each imports only those before it. The last has `main(request)`.
MODULES = (
    "channel",
    "checkout",
    "deployment",
    "processes",
    "secrets",
    "watch",
    "encoding",
    "definitions",
    "dump",
    "loading",
    "main",
)
