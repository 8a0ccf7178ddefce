"""Takes the outbox to each channel. One that is down holds up no other, and gets its notices later."""

import time

from whogets.core.errors import WhogetsError
from whogets.engine.project import Project
from whogets.monitor.channel import Channel, Refused, channels
from whogets.monitor.incidents import Incident, Incidents, editing
from whogets.monitor.outbox import Progress

BETWEEN_MESSAGES = 1.0  # seconds: Slack and Google Chat take one a second


def send(project: Project, daemon: bool = False) -> bool:
    """False if a channel is down, which is an incident too.

    The table is not locked during a call, so that nobody's triage waits for a slow channel.
    """
    own = channels(project)
    keys = [channel.key for channel in own]
    with project.store.lock("notices"):
        with editing(project) as table:
            table.outbox.tidy(keys)
        for channel in own:
            _send_to(channel, daemon)
        with editing(project) as table:
            table.outbox.tidy(keys)
            if errors := [one.error for one in table.outbox.progress.values() if one.error]:
                text = " ".join([*errors, "The notices wait for the next run."])
                table.open(Incident("webhook", "", text, exit_code=WhogetsError.exit_code))
            else:
                table.resolve(table.get("webhook"))
    return not errors


def _send_to(channel: Channel, daemon: bool) -> None:
    outbox = Incidents(channel.project).outbox
    progress = outbox.progress[channel.key]
    while progress.taken < len(outbox.waiting) and not progress.rests(daemon):
        try:
            count = channel.post(outbox.waiting[progress.taken :], again=not (daemon and progress.failures))
            progress = Progress(progress.taken + count)
        except WhogetsError as error:
            asked = error.wait if isinstance(error, Refused) else 0
            progress = Progress(progress.taken, progress.failures + 1, time.time(), asked, str(error))
        with editing(channel.project) as table:
            table.outbox.progress[channel.key] = progress
        if progress.error:
            return
        if progress.taken < len(outbox.waiting):
            time.sleep(BETWEEN_MESSAGES)


def is_due(project: Project) -> bool:
    """Whether the daemon has a notice to send now."""
    outbox = Incidents(project).outbox
    progress = (outbox.progress.get(channel.key, Progress()) for channel in channels(project))
    return any(own.taken < len(outbox.waiting) and not own.rests(daemon=True) for own in progress)
