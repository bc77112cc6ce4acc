-- As many groups as rows, whichever column is the key.
CREATE TABLE singles AS
SELECT hashint8extended(i, 1) AS number, left(md5(i::text), 14 + (i % 19)::int) AS word,
       (i % 1000)::int AS value
FROM generate_series(1::bigint, :rows) AS i;

VACUUM (FREEZE, ANALYZE) singles;
