"""The calls of `gh api` that the workflows make, answered from a file. The token is the job's permissions, as JSON."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path


def answer(state, method, route, body):
    match method, *route:
        case "GET", "pages" if state["pages"]:
            return state["pages"]
        case "POST", "pages", "builds" if state["pages"]:
            state["builds"] += 1
        case "GET", "pulls", number if number in state["pulls"]:
            return state["pulls"][number]
        case "GET", "issues", number, "comments":
            return [comment for comment in state["comments"] if comment["pull"] == int(number)]
        case "POST", "issues", number, "comments":
            user = {"login": "github-actions[bot]"}
            state["comments"].append({"id": len(state["comments"]), "pull": int(number), "user": user, "body": body})
        case "PATCH", "issues", "comments", number:
            state["comments"][int(number)]["body"] = body
        case _:
            print('{"message": "Not Found"}')
            sys.exit(1)
    return None


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["api"])
    parser.add_argument("path")
    parser.add_argument("--method", default="GET")
    parser.add_argument("--jq")
    parser.add_argument("--field")
    parser.add_argument("--silent", action="store_true")
    parser.add_argument("--paginate", action="store_true")
    given = parser.parse_args()

    route = given.path.split("/")[3:]
    # The stand-in is an Enterprise Server, for which gh needs the host's name and another variable.
    assert os.environ["GITHUB_SERVER_URL"].endswith("://" + os.environ["GH_HOST"]), "the token goes to another server"
    permission = json.loads(os.environ["GH_ENTERPRISE_TOKEN"]).get("pages" if route[0] == "pages" else "pull-requests")
    assert permission == "write" or (permission, given.method) == ("read", "GET"), "the token may not do this"
    file = Path(os.environ["GITHUB_STATE_FILE"])
    state = json.loads(file.read_text())
    result = answer(state, given.method, route, given.field and Path(given.field.removeprefix("body=@")).read_text())
    file.write_text(json.dumps(state))
    if given.jq:
        subprocess.run(["jq", "-r", given.jq], input=json.dumps(result), text=True, check=True)


if __name__ == "__main__":
    main()
