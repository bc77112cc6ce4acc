/*
 * text_extrema.c
 *		min and max of text and bpchar.
 *
 * A state points to the best string so far, or is a null pointer.  Strings can
 * compare equal and yet differ, by their padding or under a nondeterministic
 * collation.  The server then keeps the later text but the earlier bpchar.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/varlena.h"

#include "accum/registry.h"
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

static void
store(text **state, const text *string, MemoryContext state_memory)
{
	Size size = VARSIZE_ANY(string);

	if (*state == NULL || VARSIZE_ANY(*state) != size)
	{
		if (*state != NULL)
			pfree(*state);
		*state = MemoryContextAlloc(state_memory, size);
	}
	memcpy(*state, string, size);
}

static pg_attribute_always_inline void
keep_extreme(GvAccumulator *acc, const GvColumn *column, GvRows rows, bool largest, bool padded)
{
	Oid collation = acc->pertrans->aggCollation;
	MemoryContext state_memory = gv_enter_aggregate(acc);
	MemoryContext caller_memory = MemoryContextSwitchTo(gv_row_memory(acc));

	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];
		text **state = gv_state_of(acc, row);
		text *winner = (text *) DatumGetPointer(column->values[row]);

		CHECK_FOR_INTERRUPTS();
		if (*state != NULL)
		{
			text *earlier = detoast(*state);
			text *later = detoast(winner);
			GvString a = significant_part(earlier, padded);
			GvString b = significant_part(later, padded);
			int order;

			if (!gv_text_compare_quickly(acc->text_order, a, b, &order))
				order = varstr_cmp(a.data, (int) a.length, b.data, (int) b.length, collation);

			bool earlier_wins = order == 0 ? padded : (order > 0) == largest;

			winner = earlier_wins ? earlier : later;
		}
		if (winner != *state)
			store(state, winner, state_memory);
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
	text *string = *(text **) state;

	return string == NULL ? GV_NULL_RESULT : gv_result(PointerGetDatum(string));
}

const GvAggKernel gv_min_text = {
	.size = sizeof(text *),
	.unbounded = true,
	.compares_text = true,
	.update = min_text,
	.merge = min_text,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_max_text = {
	.size = sizeof(text *),
	.unbounded = true,
	.compares_text = true,
	.update = max_text,
	.merge = max_text,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_min_bpchar = {
	.size = sizeof(text *),
	.unbounded = true,
	.compares_text = true,
	.update = min_bpchar,
	.merge = min_bpchar,
	.flatten = best_string,
	.transition_value = best_string,
};

const GvAggKernel gv_max_bpchar = {
	.size = sizeof(text *),
	.unbounded = true,
	.compares_text = true,
	.update = max_bpchar,
	.merge = max_bpchar,
	.flatten = best_string,
	.transition_value = best_string,
};
