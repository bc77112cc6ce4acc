-- HAVING discards the groups, so that nothing above the aggregate takes memory.

-- integer_key
SELECT number, sum(value) FROM singles GROUP BY number HAVING count(*) > 1;
-- text_key
SELECT word, avg(value) FROM singles GROUP BY word HAVING count(*) > 1;
-- two_keys
SELECT value, word FROM singles GROUP BY value, word HAVING count(*) > 1;
-- text_state
SELECT number, min(word) FROM singles GROUP BY number HAVING count(*) > 1;
