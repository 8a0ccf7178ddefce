-- Sufficient statistics for the comparison engine: one row for each audience group, match cell and cluster.
-- `observations` has one row a message, with its metrics in the columns m0, m1, ... and no nulls.
-- Power sums add up, so any union of groups (such as "the rest") follows from these rows alone.
SELECT
    cell,
    audience,
    cluster,
    count(*) AS n,
    sum(hit_size) AS hit_size,
    sum(COLUMNS('^m\d+$')) AS 'total_\0',
    sum(COLUMNS('^m\d+$') * COLUMNS('^m\d+$')) AS 'squares_\0',
    sum(COLUMNS('^m\d+$') * COLUMNS('^m\d+$') * COLUMNS('^m\d+$')) AS 'cubes_\0',
    sum((COLUMNS('^m\d+$') <> 0)::DOUBLE) AS 'nonzero_\0'
FROM observations
GROUP BY cell, audience, cluster
