\set ECHO none
-- States that the server's own functions keep: their memory, and their way through partial plans.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE FUNCTION longer(text, text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
	RETURN CASE WHEN $2 = 'w13' THEN NULL WHEN length($2) > length($1) THEN $2 ELSE $1 END;
CREATE FUNCTION restart_on_null(text, text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
	RETURN right(coalesce($1, '') || $2, 12);
CREATE FUNCTION is_missing(int8) RETURNS bool LANGUAGE sql IMMUTABLE RETURN $1 IS NULL;
CREATE FUNCTION or_extra(int8, int) RETURNS int8 LANGUAGE sql IMMUTABLE RETURN coalesce($2, -$1);
CREATE FUNCTION inverse(int8) RETURNS int8 LANGUAGE sql IMMUTABLE STRICT RETURN 1000 / $1;

-- By-reference states that stay, are replaced, become NULL and come back.
CREATE AGGREGATE longest(text) (SFUNC = longer, STYPE = text, COMBINEFUNC = longer, PARALLEL = SAFE);
CREATE AGGREGATE tail(text) (SFUNC = restart_on_null, STYPE = text, INITCOND = 'start',
							 COMBINEFUNC = restart_on_null, PARALLEL = SAFE);
CREATE AGGREGATE own_variance(numeric) (
	SFUNC = numeric_accum, STYPE = internal, FINALFUNC = numeric_var_samp, COMBINEFUNC = numeric_combine,
	SERIALFUNC = numeric_serialize, DESERIALFUNC = numeric_deserialize, PARALLEL = SAFE);
CREATE AGGREGATE gathered(anycompatible) (SFUNC = array_append, STYPE = anycompatiblearray);

-- A user's final function on a kernel's state, which it shares with sum().
CREATE AGGREGATE all_missing(int) (SFUNC = int4_sum, STYPE = int8, COMBINEFUNC = int8pl, FINALFUNC = is_missing);
CREATE AGGREGATE negated_sum(int) (SFUNC = int4_sum, STYPE = int8, COMBINEFUNC = int8pl,
								   FINALFUNC = or_extra, FINALFUNC_EXTRA);
CREATE AGGREGATE inverse_sum(int) (SFUNC = int4_sum, STYPE = int8, COMBINEFUNC = int8pl, FINALFUNC = inverse);

CALL same('SELECT many, sum(maybe), all_missing(maybe), negated_sum(maybe) FROM sample GROUP BY 1', native => true);
CALL same('SELECT many, inverse_sum(maybe + 1) FROM sample GROUP BY 1');

-- A final function fails for a group that the LIMIT would not show.
CALL same('SELECT many, inverse_sum(maybe) FROM sample GROUP BY 1 ORDER BY sum(maybe) DESC NULLS LAST LIMIT 3',
		  error => '22012');

CREATE TABLE halves (half int, g int, word text, amount numeric) PARTITION BY LIST (half);
CREATE TABLE half_0 PARTITION OF halves FOR VALUES IN (0);
CREATE TABLE half_1 PARTITION OF halves FOR VALUES IN (1);
INSERT INTO halves SELECT id / 4500, id % 100, CASE WHEN maybe > 0 THEN word END, amount FROM sample;
ANALYZE halves;

\set query 'SELECT g, longest(word), tail(word), tail(word) FILTER (WHERE g > 50), own_variance(amount), '
\set query :query 'own_variance(amount) FILTER (WHERE half * g > 50) FROM halves GROUP BY g'
CALL same(:'query', native => false);
SET enable_partitionwise_aggregate = on;
SET cpu_tuple_cost = 1;
CALL same(:'query', fields => '{"Partial Mode": "Partial"}');
CALL default_settings();

-- Each grouping set has states of its own, and a rescan starts them afresh.
CALL same('SELECT g, half, tail(word), own_variance(amount) FROM halves GROUP BY GROUPING SETS (g, half)');
CALL same('SELECT * FROM generate_series(1, 3) n,
		   LATERAL (SELECT g, tail(word), gathered(amount) FROM halves WHERE g < n GROUP BY g) s');

-- An expanded array is a memory context for each group, and those count towards the limit.
SET work_mem = '1MB';
CALL same('SELECT id, count(*) FROM sample GROUP BY id', spills => false);
CALL same('SELECT id, gathered(word) FROM sample GROUP BY id', spills => true);

CALL finish();
