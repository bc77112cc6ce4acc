"""Random aggregate calls."""
from .datatypes import TYPES
from .expressions import OUT_OF_RANGE, REGEX, Expressions

# The kinds of result, which begin the names of a query's columns.
FIXED = "fixed"          # the same for any order of rows
SEQUENCED = "sequenced"  # shows that order
ROUNDED = "rounded"      # depends on it only for rounding, or for which of 1.0 and 1.00 is shown

ROUNDING_ERRORS = OUT_OF_RANGE | {"22008"}  # a sum can overflow in one order and not in another

_VARIANCE = "<var_pop|var_samp|stddev_pop|stddev_samp>"
_REGRESSION = ("<corr|covar_pop|covar_samp|regr_slope|regr_intercept|regr_r2|"
               "regr_sxx|regr_syy|regr_sxy|regr_avgx|regr_avgy>")
_SMALL = "(<int4> % 100)::float8"

# (template, result type).
_FIXED = [
    *[("count(*)", "int8")] * 3,
    *[(f"count(<{t}>)", "int8") for t in ("int4", "text", "numeric", "jsonb")],
    *[(f"sum(<{t}>)", "int8") for t in ("int2", "int4", "int4")],
    *[(f"<sum|avg>(<{t}>)", "numeric") for t in ("int8", "int8", "numeric", "numeric", "numeric")],
    ("avg(<int2|int4>)", "numeric"),
    *[(f"{_VARIANCE}(<{t}>)", "numeric") for t in ("int2", "int4", "int8", "numeric")],
    *[(f"<min|max>(<{t}>)", t) for t in TYPES
      if t not in ("bool", "bytea", "uuid", "jsonb")],
    *[(f"<bit_and|bit_or|bit_xor>(<{t}>)", t) for t in ("int2", "int4", "int8")],
    ("<bool_and|bool_or|every>(<bool>)", "bool"),
    ("regr_count(<float8>, <int4>::float8)", "int8"),
    (f"<sum|avg>({_SMALL})", "float8"),
    # The factor keeps a rational result away from the point where rounding turns.
    (f"round((<var_pop|var_samp>({_SMALL}) * pi())::numeric, 3)", "numeric"),
    (f"round((<covar_pop|regr_sxy>({_SMALL}, {_SMALL}) * pi())::numeric, 1)", "numeric"),
    *[(f"count(nullif(<text> ~ '{REGEX}', false))", "int8"),
      ("count(nullif(<jsonb> <CONTAINS> <jsonb|=jsonb>, false))", "int8"),
      ("sum(length(split_part(lower(<text>), <'/'|'b'>, <1|2|-1>)))", "int8")] * 2,
    ("cardinality(array_agg(<int4|text>))", "int4"),
    ("length(string_agg(<text>, ','))", "int4"),
    *[("length(<min|max>(repeat(md5(<text>), <9|200>) || <int4>))", "int4")] * 2,
]
_ROUNDED = [
    ("sum(<float4>)", "float4"),
    *[("<sum|avg>(<float8>)", "float8")] * 2,
    ("avg(<float4>)", "float8"),
    *[(f"{_VARIANCE}(<{t}>)", "float8") for t in ("float4", "float8")],
    *[(f"{_REGRESSION}(<float8>, <float8|int4>)", "float8")] * 2,
    ("<sum|avg>(<interval>)", "interval"),
]
_SEQUENCED = [
    *[("mixed(<int4>::int4)", "int8")] * 5,
    ("md5(string_agg(<text>, <text|=text>))", "text"),
    ("array_agg(<int4>::int4)", "int4[]"),
    ("md5(<array_agg|jsonb_agg>(<numeric|text|uuid>)::text)", "text"),
]
_DISTINCT = [
    *[(f"count(DISTINCT <{t}>)", "int8") for t in TYPES],
    *[("sum(DISTINCT <int2|int4>)", "int8"), ("<sum|avg>(DISTINCT <int8>)", "numeric"),
      ("avg(DISTINCT <int4>)", "numeric"), ("max(DISTINCT <int4>)", "int4")] * 2,
]
# These show no choice among equal values, such as 1.0 and 1.00, and no order among ties.
_PLAIN = ("int2", "int4", "int8", "date", "uuid", "bool")
_DIRECTION = "<ASC|DESC|NULLS FIRST|DESC NULLS LAST>"
_FRACTION = "<0|0.25|0.5|0.5|0.99|1>"
_ORDERED = [
    *[(f"percentile_disc({_FRACTION}) WITHIN GROUP (ORDER BY <{t}> {_DIRECTION})", t)
      for t in _PLAIN],
    *[(f"mode() WITHIN GROUP (ORDER BY <{t}> {_DIRECTION})", t) for t in _PLAIN],
    *[(f"percentile_cont({_FRACTION}) WITHIN GROUP (ORDER BY <float8|float4> + 0::float8 "
       f"{_DIRECTION})", "float8")] * 3,
    (f"md5(percentile_cont(ARRAY[0.9, NULL, {_FRACTION}]) WITHIN GROUP (ORDER BY <int8>)::text)",
     "text"),
    (f"md5(trim_scale(percentile_disc({_FRACTION}) WITHIN GROUP (ORDER BY <numeric>))::text)",
     "text"),
    (f"md5(mode() WITHIN GROUP (ORDER BY (<text>)::text COLLATE \"C\" {_DIRECTION}))", "text"),
    ("md5(string_agg(DISTINCT (<text>)::text COLLATE \"C\", ','))", "text"),
    ("md5(<array_agg|jsonb_agg>(DISTINCT <int4|int8|uuid>)::text)", "text"),
    *[(f"cardinality(array_agg(<text|numeric> ORDER BY <{t}> {_DIRECTION}, <int4>))", "int4")
      for t in ("text", "numeric", "float8", "interval")],
    ("round(sum(DISTINCT <numeric>), 20)", "numeric"),
    (f"<sum|avg>(DISTINCT {_SMALL})", "float8"),
    (f"<rank|dense_rank>(1) WITHIN GROUP (ORDER BY <int4|numeric> {_DIRECTION})", "int8"),
]


def random_aggregate(expressions: Expressions, shows_order: bool,
                     distinct: bool) -> tuple[str, str, str]:
    """Returns the call, the name of its type, and its kind."""
    rng = expressions.rng
    kind, templates = FIXED, _FIXED
    if distinct and rng.random() < 0.6:
        templates = _DISTINCT if rng.random() < 0.55 else _ORDERED
    elif shows_order and rng.random() < 0.45:
        kind, templates = (ROUNDED, _ROUNDED) if rng.random() < 0.6 else (SEQUENCED, _SEQUENCED)
        expressions.raises |= ROUNDING_ERRORS
    template, typename = expressions.pick(templates)
    is_bare_call = not template.startswith(("round", "md5", "length", "cardinality"))
    if is_bare_call and rng.random() < 0.2:
        template += " FILTER (WHERE <bool>)"
    return expressions.expand(template, rng.choice((0, 0, 1, 2))), typename, kind
