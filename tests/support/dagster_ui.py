"""What a person sees in the Dagster UI, asked of its GraphQL API."""

import json
import shutil
import urllib.request
from contextlib import suppress

import pytest
from support.logs import whogets

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
CHECKS = """{assetNodes {assetChecksOrError {... on AssetChecks {checks {name partitionStatuses {
... on AssetCheckDefaultPartitionStatuses {
succeededPartitions failedPartitions inProgressPartitions skippedPartitions executionFailedPartitions
}}}}}}}"""
INSTIGATORS = (
    "{repositoriesOrError {... on RepositoryConnection {nodes {sensors {name id} schedules {name id}}}}}"
)


def server(port):
    def ask(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)["data"]

    return ask


def instigators(ask):
    """The id of each sensor and schedule, once the server has loaded them."""
    with suppress(OSError):
        nodes = ask(INSTIGATORS)["repositoriesOrError"]["nodes"]
        return {one["name"]: one["id"] for node in nodes for one in (*node["sensors"], *node["schedules"])}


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
    told = json.loads(whogets("status", "--project", folder, "--format", "json"))["days"]
    audited = {day["day"]: day for day in told if "failed_checks" in day}
    assert statuses.keys() == audited.keys()
    every = {name for checks in statuses.values() for name in checks}
    for name, day in audited.items():
        shown = {check: status for check, status in statuses[name].items() if status != "skipped"}
        ran = shown if day["blocked"] else every
        assert shown == dict.fromkeys(ran, "succeeded") | dict.fromkeys(day["failed_checks"], "failed")


def report_behind_check(port, asset, check, day):
    """The page that a browser opens, once one has picked a check and a day, and followed the link."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.set_default_timeout(120_000)
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.goto(f"http://127.0.0.1:{port}/assets/{asset}?view=checks&checkDetail={check}")
        page.get_by_role("tab", name="Partitions").nth(1).click()
        page.get_by_text(day, exact=True).nth(-2).click()  # the list's row; a hidden copy follows it
        with page.context.expect_event("response", lambda one: one.url.endswith("report.html")) as opened:
            page.locator("a[href$='report.html']").first.click()
        return opened.value.body()
