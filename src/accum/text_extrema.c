/*
 * text_extrema.c
 *		min and max of text and bpchar.
 *
 * A state keeps the best string so far (shelf.h), or is zero.  Strings can
 * compare equal and yet differ, by their padding or under a nondeterministic
 * collation.  The server then keeps the later text but the earlier bpchar.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/varlena.h"

#include "accum/registry.h"
#include "accum/shelf.h"
#include "accum/support.h"

static inline text *
detoast(text *string)
{
	if (unlikely(VARATT_IS_COMPRESSED(string) || VARATT_IS_EXTERNAL(string)))
		return pg_detoast_datum_packed(string);
	return string;
}

static inline GvString
significant_part(text *string, bool padded)
{
	GvString bytes = {VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)};

	return padded ? gv_string_trim(bytes) : bytes;
}

/* Spares later rows the detoasting, if there is room. */
static Datum
keep_detoasted(GvAccumulator *acc, Datum state, const text *plain)
{
	return gv_may_grow(acc, VARSIZE_ANY(plain)) ? gv_keep(acc, state, plain, plain) : state;
}

static pg_attribute_always_inline void
keep_extreme(GvAccumulator *acc, const GvColumn *column, GvRows rows, bool largest, bool padded)
{
	Oid collation = acc->pertrans->aggCollation;
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		Datum *state = gv_state_of(acc, row);
		text *value = (text *) DatumGetPointer(column->values[row]);

		CHECK_FOR_INTERRUPTS();
		if (*state == 0)
			*state = gv_keep(acc, 0, value, value);
		else
		{
			text *kept = gv_kept_value(acc, *state);
			text *earlier = detoast(kept);
			text *later = detoast(value);
			GvString a = significant_part(earlier, padded);
			GvString b = significant_part(later, padded);
			int order;

			if (!gv_text_compare_quickly(acc->text_order, a, b, &order))
				order = varstr_cmp(a.data, (int) a.length, b.data, (int) b.length, collation);

			bool earlier_wins = order == 0 ? padded : (order > 0) == largest;

			if (!earlier_wins)
				*state = gv_keep(acc, *state, later, value);
			else if (earlier != kept && !gv_is_ticket(*state))
				*state = keep_detoasted(acc, *state, earlier);
		}
		gv_reset_row_memory(acc);
	}
	MemoryContextSwitchTo(caller_memory);
}

static void
min_text(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	keep_extreme(acc, args[0], rows, false, false);
}

static void
max_text(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	keep_extreme(acc, args[0], rows, true, false);
}

static void
min_bpchar(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	keep_extreme(acc, args[0], rows, false, true);
}

static void
max_bpchar(GvAccumulator *acc, const GvColumn *const *args, GvRows rows)
{
	keep_extreme(acc, args[0], rows, true, true);
}

static NullableDatum
best_string(GvAccumulator *acc, void *state)
{
	Datum kept = *(Datum *) state;

	return kept == 0 ? GV_NULL_RESULT : gv_result(PointerGetDatum(gv_kept_value(acc, kept)));
}

const GvAggKernel gv_min_text = {
	.size = sizeof(Datum),
	.unbounded = true,
	.compares_text = true,
	.update = min_text,
	.merge = min_text,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_max_text = {
	.size = sizeof(Datum),
	.unbounded = true,
	.compares_text = true,
	.update = max_text,
	.merge = max_text,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_min_bpchar = {
	.size = sizeof(Datum),
	.unbounded = true,
	.compares_text = true,
	.update = min_bpchar,
	.merge = min_bpchar,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_max_bpchar = {
	.size = sizeof(Datum),
	.unbounded = true,
	.compares_text = true,
	.update = max_bpchar,
	.merge = max_bpchar,
	.flatten = best_string,
	.transition_value = best_string,
};
