"""The steps that Celery's workers take, here run in one process."""

import dagster as dg
from support.logs import day_name, new_project, results, rows, write

from whogets.assets.scope import AssetScope
from whogets.monitor.days import all_days
from whogets.pipelines.days_job import days_job, failed_days
from whogets.sources.intake import take_in
from whogets.studies.projects import open_project


def test_shards_share_the_parsing_and_the_days_and_one_day_that_fails_stops_no_other(tmp_path):
    bad, good = day_name(2), day_name(1)
    folder = new_project(tmp_path, config="celery: {shards: 3}")
    write(folder / "inbox/log.jsonl", [*rows(bad, 15), *rows(good, 15)])
    (folder / "reports" / bad).mkdir(parents=True)
    (folder / "reports" / bad / "report.md").write_text("Notes of our own.")
    project = open_project(folder)
    take_in(project)
    job = days_job("audit_days", AssetScope(project), project, dg.in_process_executor)
    done = job.execute_in_process(resources={"whogets": project}, raise_on_error=False)

    by_shard = [done.output_for_node(f"parse_{shard}").parsed[good] for shard in range(3)]
    assert max(by_shard) < sum(by_shard) == results(folder, good)["counts"]["parsed"] == 30
    assert list(failed_days(done)) == [bad] and "report.md" in failed_days(done)[bad].reason
    assert [day.state for day in all_days(project)] == ["new", "current"]
    logged = {(one.asset_key.path[-1], one.partition) for one in done.asset_materializations_for_node("end")}
    assert ("report", good) in logged
