"""Models whose answers come from the settings, so that CPython cannot be their yardstick."""

import sys

import pytest

from tests.evaluator.running import evaluate, shown, value_of

ENV = {"SIZE": "3", "ON": "yes", "NAMES": "a,b", "APP_TAGS": '["x"]', "app_size": "4"}
CASES = {
    "os": (
        "import os\nresult = 'SIZE' in os.environ, os.environ.setdefault('A', 'a'), os.environ['A']",
        "[True, 'a', 'a']",
    ),
    "expandvars": ("import os\nresult = os.path.expandvars('$SIZE/${OTHER}')", "'3/{OTHER}'"),
    "dotenv": (
        "import dotenv, os\ndotenv.load_dotenv()\nresult = os.getenv('SIZE'), dotenv.dotenv_values()",
        "['3', …]",
    ),
    "decouple": (
        "from decouple import config\n"
        "result = config('SIZE', cast=int), config('ON', cast=bool), config('B', default='b')",
        "[3, True, 'b']",
    ),
    "environs": (
        "import environs\nenv = environs.Env()\n"
        "result = env.int('SIZE'), env.list('NAMES'), env.bool('B', False), env('C')",
        "[3, ['a', 'b'], False, …]",
    ),
    "pydantic's settings": (
        """
        from pydantic_settings import BaseSettings
        class Settings(BaseSettings, env_prefix="APP_"):
            size: int = 1
            tags: list[str] = []
            stage: str = "dev"
            token: str
        result = Settings().model_dump()
        """,
        "{'size': 4, 'tags': ['x'], 'stage': 'dev', 'token': …}",
    ),
    "the working directory": ("import os\nresult = os.getcwd(), os.listdir('dags')", "['/opt/airflow', ['main.py']]"),
    "a test runner": ("import sys\nresult = 'pytest' in sys.modules, 'numpy' in sys.modules", "[False, …]"),
    "a shuffled list": ("import random\nresult = [1, 2]\nrandom.shuffle(result)", "[1?, 2?]"),
    "more_itertools": (
        "from more_itertools import *\nresult = first('ab'), list(chunked([1, 2, 3], 2))",
        "['a', [[1, 2], [3]]]",
    ),
    "YAML that is read in another way": (
        "import yaml\nyaml.add_implicit_resolver('!e', None)\nresult = yaml.safe_load('1')",
        "…",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_model_answers_from_the_settings(tmp_path, name):
    source, expected = CASES[name]
    assert shown(value_of(tmp_path, source, env=ENV)) == expected


def test_the_python_version_is_an_assumption(tmp_path):
    evaluation = evaluate(tmp_path, "import sys\nresult = sys.version_info >= (3, 8), sys.version_info.minor")
    assert evaluation.module.scope.names["result"] == (True, sys.version_info.minor)
    assert "Python 3." in next(iter(evaluation.vm.assumptions))


def test_leaving_the_process_is_an_error(tmp_path):
    assert evaluate(tmp_path, "import sys\nsys.exit(1)").error.value is SystemExit
