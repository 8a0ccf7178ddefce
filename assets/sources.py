"""Where messages come from: a study, or files."""

from whogets.assets.declaring import Stage
from whogets.generating.tables import GENERATIONS, PROMPTS
from whogets.stages import sources
from whogets.stages.tables import SOURCE_FILES

STUDY = (
    Stage(
        "prompts",
        "Every prompt of the study file, with its labels and the number of answers to draw.",
        PROMPTS,
        [sources.prompts],
    ),
    Stage(
        "generations",
        "The models' answers. Each is stored as it arrives, so no call is paid for twice.",
        GENERATIONS,
        [sources.generations],
        deps=["prompts"],
    ),
)

FILES = (
    Stage(
        "source_files",
        "The files under audit, with the hash of each.",
        SOURCE_FILES,
        [sources.source_files],
    ),
)
