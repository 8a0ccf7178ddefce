"""The word lists. Their version is what makes measured days stale."""

from typing import Any

import dagster as dg

from whogets.assets.names import LEXICONS_JOB
from whogets.assets.scope import AssetScope
from whogets.core.errors import WhogetsError
from whogets.core.hashing import fingerprint
from whogets.lexicons.catalogue import Lexicons
from whogets.studies.projects import open_project

SENSOR_SECONDS = 10


def lexicons_asset(scope: AssetScope) -> dg.AssetsDefinition:
    @dg.asset(**scope.options("lexicons", run_by=["changed_lexicons"]))
    def lexicons(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """The built-in word lists with your files applied. It fails on a file that cannot be read.

        Its data version follows the lists, so an edit shows every day that was measured before it as stale.
        """
        loaded = scope.project(context).lexicons
        return dg.MaterializeResult(
            metadata=lexicon_metadata(loaded), data_version=dg.DataVersion(loaded.fingerprint)
        )

    return lexicons


def lexicon_metadata(lexicons: Lexicons) -> dict[str, Any]:
    return {
        "lexicon version": lexicons.fingerprint,
        "lexicon files": list(lexicons.files) or "built-in only",
    }


def lexicons_sensor(scope: AssetScope) -> dg.SensorDefinition:
    @dg.sensor(
        job_name=scope.names.job(LEXICONS_JOB),
        name=scope.names.own("changed_lexicons"),
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def changed_lexicons(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Materializes `lexicons` after each edit, so that a broken file shows as a failed asset."""
        try:
            state = open_project(scope.loaded.root).lexicons.fingerprint
        except WhogetsError as error:
            state = fingerprint(str(error))
        if state == context.cursor:
            return dg.SkipReason("The lexicons have not changed.")
        context.update_cursor(state)
        return dg.RunRequest(run_config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}})

    return changed_lexicons
