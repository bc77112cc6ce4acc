-- Each query named BASELINE.VARIANT is timed against BASELINE.
-- HAVING discards the groups, so that sending them is not timed.

-- Patterned keys against random ones.

-- integers
SELECT random FROM integer_keys GROUP BY random HAVING count(*) = 0;
-- integers.sequence
SELECT sequence FROM integer_keys GROUP BY sequence HAVING count(*) = 0;
-- integers.times_2_16
SELECT times_2_16 FROM integer_keys GROUP BY times_2_16 HAVING count(*) = 0;
-- integers.times_2_32
SELECT times_2_32 FROM integer_keys GROUP BY times_2_32 HAVING count(*) = 0;
-- pairs
SELECT random, sequence FROM integer_keys GROUP BY random, sequence HAVING count(*) = 0;
-- pairs.shifted
SELECT times_2_32, sequence FROM integer_keys GROUP BY times_2_32, sequence HAVING count(*) = 0;
-- short_text
SELECT short_random FROM text_keys GROUP BY short_random HAVING count(*) = 0;
-- short_text.sequence
SELECT short_sequence FROM text_keys GROUP BY short_sequence HAVING count(*) = 0;
-- long_text
SELECT long_random FROM text_keys GROUP BY long_random HAVING count(*) = 0;
-- long_text.shared_prefix
SELECT long_prefix FROM text_keys GROUP BY long_prefix HAVING count(*) = 0;
-- long_text.shared_suffix
SELECT long_suffix FROM text_keys GROUP BY long_suffix HAVING count(*) = 0;
-- order
SELECT key FROM keys_as_made GROUP BY key HAVING count(*) = 0;
-- order.stock_table
SELECT key FROM keys_in_stock_order GROUP BY key HAVING count(*) = 0;
-- order.our_table
SELECT key FROM keys_in_our_order GROUP BY key HAVING count(*) = 0;

-- Ten times the rows, the groups, or both.

-- rows
SELECT thousand FROM scale_small GROUP BY thousand HAVING count(*) = 0;
-- rows.times_ten
SELECT thousand FROM scale_large GROUP BY thousand HAVING count(*) = 0;
-- groups
SELECT twentieth FROM scale_large GROUP BY twentieth HAVING count(*) = 0;
-- groups.times_ten
SELECT half FROM scale_large GROUP BY half HAVING count(*) = 0;
-- both
SELECT random FROM scale_small GROUP BY random HAVING count(*) = 0;
-- both.times_ten
SELECT random FROM scale_large GROUP BY random HAVING count(*) = 0;

-- Estimates that are wrong by about 1,000 times. The planner guesses at a test on an expression.

-- many_groups
SELECT many FROM estimates GROUP BY many HAVING count(*) = 0;
-- many_groups.underestimated
SELECT many_seen_as_few FROM estimates GROUP BY many_seen_as_few HAVING count(*) = 0;
-- few_groups
SELECT few FROM estimates GROUP BY few HAVING count(*) = 0;
-- few_groups.overestimated
SELECT few_seen_as_many FROM estimates GROUP BY few_seen_as_many HAVING count(*) = 0;
-- many_rows
SELECT many FROM estimates WHERE thousand + 0 <> -1 AND thousand + 1 <> -1 AND thousand + 2 <> -1 GROUP BY many HAVING count(*) = 0;
-- many_rows.underestimated
SELECT many FROM estimates WHERE thousand + 0 = thousand AND thousand + 1 > -1 AND thousand + 2 > -1 GROUP BY many HAVING count(*) = 0;
-- few_rows
SELECT many FROM estimates WHERE (thousand + 999) / 1000 = 0 GROUP BY many HAVING count(*) = 0;
-- few_rows.overestimated
SELECT many FROM estimates WHERE (thousand + 999) / 1000 <> 1 GROUP BY many HAVING count(*) = 0;
