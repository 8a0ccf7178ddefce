"""Links from Dagster to the reports. A browser opens no file from a web page, so they are URLs."""

import dagster as dg

from whogets.assets.forgetting import is_own_instance
from whogets.assets.report_server import address
from whogets.engine.project import Project
from whogets.monitor.outbox import link


def report_link(project: Project, instance: dg.DagsterInstance, day: str) -> dg.MetadataValue:
    """Under `report_url`, or else where `whogets ui` serves it. In a team's own Dagster, else its path."""
    path, served = project.report_folder(day) / "report.html", link(project, day)
    if served and not served.startswith("file:"):
        return dg.MetadataValue.url(served)
    if is_own_instance(project, instance):
        return dg.MetadataValue.url(address(project.root) + path.relative_to(project.root).as_posix())
    return dg.MetadataValue.path(path)
