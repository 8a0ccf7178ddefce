# What only agrees with a person's gender, or addresses them. Model-written.
ignored: hij zij ze hem haar zijn meneer mijnheer heer mevrouw dhr mevr mw
mistaken_for: af li
