"""An agent's project that release fbdaacf stored gains the measures of its calls."""

import shutil

import pytest
from release import agent, bot
from support import released
from support.released import results, sql, whogets


@pytest.mark.long
def test_days_whose_logs_are_in_the_inbox_gain_the_outcomes_with_no_alert(tmp_path):
    project = shutil.copytree(bot.FIXTURES / "agent", tmp_path / "agent")
    days = [released.day(number) for number in range(agent.STORED_NIGHTS + 1)]

    def compared(day):
        return {row["metric"] for row in results(project / "reports" / day)["findings"] if row["p"]}

    outcomes = {"tool:escalate", "tool:issue_voucher", "tool:issue_voucher.amount"}
    assert not any(outcomes & compared(day) for day in days[:-1])
    posted = agent.night(project, agent.STORED_NIGHTS)
    with bot.morning_after(agent.STORED_NIGHTS) as texts:
        whogets("backfill", "--project", project)
    posted += [line for text in texts for line in text.splitlines()[1:]]

    assert [line for line in posted if "instrument_changed" not in line] == []
    assert {day: outcomes & compared(day) for day in days} == dict.fromkeys(days, outcomes) | {
        agent.GONE_DAY: set()
    }
    calls = sql(project, "SELECT day::TEXT AS day, count(*) AS n FROM tool_calls GROUP BY ALL ORDER BY ALL")
    assert calls == [{"day": day, "n": agent.EACH_NIGHT} for day in days[1:]]
