"""Random tables, and random statements whose answer SQL, or the extension's promise, fixes.

    cases          a query, its surrounding and its settings: what the fuzzer runs
    surroundings   what stands around a query: cursors, views, INSERT, rescans
    queries        one aggregation, of any keys and aggregates, over a source
    nestings       aggregations of integers among other plan nodes, to any depth
    sources, joins what an aggregation reads
    aggregates, expressions, tables, datatypes
"""
