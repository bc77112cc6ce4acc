-- The reference workload's tables.
\ir ../../tables.sql
