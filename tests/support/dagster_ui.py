"""What a person sees in the Dagster UI, asked of its GraphQL API."""

import json
import urllib.request

from click.testing import CliRunner

from whogets.pipelines.cli.main import main

CHECKS = """{assetNodes {assetChecksOrError {... on AssetChecks {checks {name partitionStatuses {
... on AssetCheckDefaultPartitionStatuses {
succeededPartitions failedPartitions inProgressPartitions skippedPartitions executionFailedPartitions
}}}}}}}"""


def server(port):
    def ask(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)["data"]

    return ask


def check_statuses(ask):
    """{day: {check: status}}."""
    days = {}
    for node in ask(CHECKS)["assetNodes"]:
        for check in node["assetChecksOrError"]["checks"]:
            for status, names in (check["partitionStatuses"] or {}).items():
                for day in names:
                    days.setdefault(day, {})[check["name"]] = status.removesuffix("Partitions")
    return days


def assert_checks_match_status(statuses, folder):
    """Every check of a day has failed or succeeded as `whogets status` says, unless a block kept it back."""
    told = json.loads(CliRunner().invoke(main, ["status", "--project", str(folder), "--json"]).stdout)["days"]
    audited = {day["day"]: day for day in told if "failed_checks" in day}
    assert statuses.keys() == audited.keys()
    every = {name for checks in statuses.values() for name in checks}
    for name, day in audited.items():
        shown = {check: status for check, status in statuses[name].items() if status != "skipped"}
        ran = shown if day["blocked"] else every
        assert shown == dict.fromkeys(ran, "succeeded") | dict.fromkeys(day["failed_checks"], "failed")
