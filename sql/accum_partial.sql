\set ECHO none
-- Partial states are the server's, and merging them gives what its combine functions give.
CALL default_settings();
CREATE SCHEMA scratch;

CREATE TABLE parts (part int, g int, i2 int2, i4 int4, i8 int8, f4 float4, f8 float8, n numeric, t text)
PARTITION BY LIST (part);
CREATE TABLE part_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE part_1 PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE part_2 PARTITION OF parts FOR VALUES IN (2);

-- Each group has its own scale, and the signs and sizes vary.
INSERT INTO parts
SELECT id % 3, id % 41, i2, maybe * 200000000 - 1000000000, (id % 19 - 9) * 1000000000000000000, f4, f8,
	   i2 * ('1e' || id % 7 - id % 41)::numeric, word
FROM sample;

-- Groups that are NULL in some parts or in all, that sum to zero, or that are special in one part.
INSERT INTO parts (part, g) VALUES (0, 100), (1, 100), (0, 101), (2, 101);
INSERT INTO parts VALUES (1, 101, -1, -1, -1, '-0', '-0', -0.0001, ''),
						 (0, 102, 0, 0, 0, 0, 0, 0.000, 'a'),
						 (0, 103, 1, 10000, 100000000, 1, 1, 10000.0, 'a'), (1, 103, 1, 1, 1, 'NaN', 'NaN', 'NaN', 'b'),
						 (0, 104, 1, 1, 1, 'inf', 'inf', 'inf', 'a'), (2, 104, 1, 1, 1, '-inf', '-inf', '-inf', 'a'),
						 (0, 105, 1, 1, 1, 1, 1, 9e18, 'a'), (1, 105, 1, 1, 1, 1, 1, 1e-30, 'a');
ANALYZE parts;

\set exact 'count(*), count(i4), sum(i2), sum(i4), sum(i8), sum(n), avg(i2), avg(i4), avg(i8), avg(n), '
\set exact :exact 'var_samp(i2), stddev_pop(i4), variance(i8), min(i2), max(i4), min(i8), max(f4), min(f8), min(t), max(t::bpchar), '
\set exact :exact 'trim_scale(min(n)), trim_scale(max(n)), bit_and(i2), bit_or(i4), bit_xor(i8), bool_or(i4 > 0), '
\set exact :exact 'sum(i4) FILTER (WHERE part = 1), sum(n) FILTER (WHERE part = 1), max(n) FILTER (WHERE g < 0)'
\set rounded 'sum(f4), sum(f8), avg(f4), avg(f8), stddev(-f8), corr(f8, f4), regr_count(f8, i4)'
\set generic 'variance(n), sum(i2 * interval ''1 s''), avg(i2 * interval ''1 s''), max(ARRAY[i2])'

-- Partitions are aggregated in a fixed order, so even the floats must agree.
SET enable_partitionwise_aggregate = on;
SELECT format('CALL same(%L, fields => %L)', format(query, calls), '{"Partial Mode": "Partial"}')
FROM unnest(ARRAY[:'exact', :'rounded', :'generic']) calls,
	 unnest(ARRAY['SELECT g, %s FROM parts GROUP BY g', 'SELECT %s FROM parts WHERE g < 41',
				  'SELECT %s FROM parts WHERE g + part < 0']) query \gexec
CALL generated(:ROW_COUNT);
CALL same(format('SELECT g, %s FROM parts GROUP BY g', :'exact'), fields => '{"Partial Mode": "Finalize"}');

-- No part overflows, but their combination does.
INSERT INTO parts (part, g, f8) VALUES (0, 200, 1e308), (1, 200, 1e308), (0, 201, 1e200), (1, 201, -1e200);
CALL same('SELECT g, sum(f8) FROM parts GROUP BY g', error => '22003');
CALL same('SELECT g, avg(f8) FROM parts WHERE g <> 200 GROUP BY g', error => '22003');
DELETE FROM parts WHERE g >= 200;
RESET enable_partitionwise_aggregate;

-- Between workers the order is open, so these floats are small integers.
CALL parallel_settings();
\set whole 'sum(i2::float4), sum(i4::float8), avg(i2::float8), var_pop(i2::float4)::float4, regr_avgx(i4, i2)'
CALL same(format('SELECT g, %s, %s FROM parts GROUP BY g', :'exact', :'whole'));

-- With a DISTINCT aggregate, only the exchange can go parallel.  It merges states in our own format.
SELECT format('CALL same(%L, exchange => true)',
			  format('SELECT %s, count(DISTINCT i2), %s, %s FROM parts GROUP BY 1', key, :'exact', :'whole'))
FROM unnest(ARRAY['g', 'g * 1000 + i2', 'g < 0', 'g = 105']) key \gexec
CALL generated(:ROW_COUNT);

CALL finish();
