-- Every value is a hash of the row number, so each load gives the same data.

-- Uniform over 0 .. n - 1.
CREATE FUNCTION pg_temp.pick(i bigint, salt bigint, n bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE AS 'SELECT (hashint8extended(i, salt) & 9223372036854775807) % n';

-- Over 1 .. n - 1, with each power of ten equally likely.
CREATE FUNCTION pg_temp.skewed(i bigint, salt bigint, n bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE AS 'SELECT floor(power(n::float8, pg_temp.pick(i, salt, 1000000007) / 1000000007::float8))::bigint';
