"""Brings a store of an earlier release to today's format, once. No other code knows the earlier formats.

Releases 2ade89e and fbdaacf both wrote format 1. Each step can be taken again, after a kill.
"""

import os
import shutil

from whogets.core.errors import InputError, WhogetsError
from whogets.engine.project import Project
from whogets.migrations import answers, days, incidents, intake, studies


def _drop_memos(project: Project) -> None:
    shutil.rmtree(project.store.folder / "cache" / "memos", ignore_errors=True)


STEPS = (incidents.migrate, days.migrate, studies.migrate, answers.migrate, intake.migrate, _drop_memos)


def migrate(project: Project) -> None:
    """A step that meets a damaged file, or a broken lexicon or study, is taken again at the next opening."""
    store = project.store
    if not store.outdated:
        return
    if not os.access(store.folder, os.W_OK):
        if not project.nightly:  # a finished audit's results read as they are
            return
        raise InputError(
            f"{project.root} was stored by an earlier whogets, and you may not write to it. "
            "Its owner upgrades it by running any whogets command on it, such as `whogets status`."
        )
    with store.lock("migrate"):
        if not store.outdated:
            return
        store.create()
        finished = True
        for step in STEPS:
            try:
                step(project)
            except WhogetsError:  # the command that needs that file says what is wrong with it
                finished = False
        store.write_format(outdated=not finished)
