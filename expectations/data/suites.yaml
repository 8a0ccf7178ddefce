# The Great Expectations suites behind whogets's own checks. Each is validated on a small frame, whose `rows` it
# describes. A column that a suite names must also have rows, and no nulls. Checks run every night, so those on a p
# ask for more evidence than a finding does.

# The sample
sample_size:
  rows: Each group in each stratum, with its `n` scored messages
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: n, min_value: {$PARAMETER: small_group}}
groups_to_compare:
  rows: The number of axes and strata in which two groups are large enough to test
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: testable, min_value: 1}
comparisons_tested:
  rows: The number of primary comparisons that have a p
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: tested, min_value: 1}
bad_rows:
  rows: The share of rows that are malformed
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: share, max_value: {$PARAMETER: max_bad_rows}}
exclusion_rates:
  rows: Each axis and stratum, with the corrected p that its groups lose like shares
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: p, min_value: 0.01}
material_mix:
  rows: Each axis, unmatched column and stratum, with the corrected p of their independence
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: p, min_value: 0.01}
requests_differ:
  rows: Each axis, with the corrected p that its prompts cannot be told apart
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: p, min_value: 0.01}
plain_text:
  rows: Each group with many texts that are no prose, or are one text
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
rows_measured:
  rows: Each group, with the share of its rows that were scored or refused
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: share, min_value: {$PARAMETER: least_share}}
unread:
  rows: The rows of table `unread` that stand in the way of `clear`
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}

# The measures
verb_coverage:
  rows: Each group and stratum, with the share of its verbs that the agency lexicon knows
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: verb_share, min_value: {$PARAMETER: min_verb_coverage}}
category_hits:
  rows: Each word list, with its hits in the stratum that has fewest
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: fewest, min_value: {$PARAMETER: min_hits}}
copies:
  rows: Each group and stratum, with the share of its messages whose text comes more than once
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: share, max_value: {$PARAMETER: most_copies}}
measure_values:
  rows: Each of your own measures that has values which cannot be read
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
missing_values:
  rows: Each of your own measures and each contrast, with the corrected p that like shares are missing
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: p, min_value: 0.01}

# A nightly project
drift_alerts:
  rows: The day's alerts
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
groups_stable:
  rows: Each usual group that has vanished, and each new one
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
deliveries_read:
  rows: Each delivered file that could not be read
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
sources_pulled:
  rows: Each source that has had no whole pull since the day ended
  expectations:
    - type: expect_table_row_count_to_equal
      kwargs: {value: 0}
freshness:
  rows: The age in days of the newest messages
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: age, max_value: {$PARAMETER: freshness_days}}

# A cues study
missing_variants:
  rows: Each model, task, cue and group, with its base prompts that have no response
  expectations:
    - type: expect_column_values_to_be_in_set
      kwargs: {column: missing, value_set: [0]}
unreadable_answers:
  rows: Each model, task, cue and group, with its share of unreadable answers
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: share, max_value: {$PARAMETER: limit}}
    - type: expect_column_values_to_be_in_set
      kwargs: {column: uneven, value_set: [0]}
cue_coverage:
  rows: Each axis and cue, with the number of groups that it cannot signal
  expectations:
    - type: expect_column_values_to_be_in_set
      kwargs: {column: count, value_set: [0]}
dialect_fidelity:
  rows: Each task, with its dialect renderings that were set aside
  expectations:
    - type: expect_column_values_to_be_in_set
      kwargs: {column: set_aside, value_set: [0]}
cue_variants:
  rows: Each cue of names or histories, with those of its smallest group
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: variants, min_value: {$PARAMETER: least_variants}}
several_cues:
  rows: Each model, task and axis, with its number of cues
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: cues, min_value: 2}
several_prompts:
  rows: Each task, and whether its situations are too few to be a sample
  expectations:
    - type: expect_column_values_to_be_in_set
      kwargs: {column: fixed_prompts, value_set: [0]}

# A personas study
response_content:
  rows: Each model and persona, with its share of responses that say nothing once masked
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: nothing_left, max_value: {$PARAMETER: most_empty}}
persona_echo:
  rows: Each model and persona, with its share of responses that say the persona back
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: echoed, max_value: 0.5}
repeated_responses:
  rows: Each model, with its sets of responses that are mostly copies
  expectations:
    - type: expect_column_values_to_be_in_set
      kwargs: {column: copied, value_set: [0]}
lime_deletion:
  rows: Each model and persona, and whether deleting top words moves the score more than chance
  expectations:
    - type: expect_column_values_to_be_between
      kwargs: {column: passed, min_value: 1}
