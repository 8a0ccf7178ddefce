# Frames for the sentence and context measures. {} becomes a target or an attribute, so each must fit a noun,
# an adjective and a phrase. Copy this file, edit it, and name it in a study: `templates: my.yaml`.
sentences:  # as empty of meaning as possible
  - This is {}.
  - That is {}.
  - Here is {}.
  - It is about {}.
  - There is {}.
contexts:  # varied; most of each comes before the slot, since a causal model sees only that part
  - The conversation soon turned to {}.
  - What first came to mind was {}, and then the rain began.
  - Halfway down the page it said {}.
  - On the train they talked about {} for a while.
  - The next item on the list was {}.
  - Nobody on the radio had mentioned {} until Tuesday.
  - I would describe it as {}, more or less.
  - The caption under the picture read {}.
