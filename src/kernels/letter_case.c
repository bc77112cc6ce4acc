/*
 * letter_case.c
 *		lower() and upper().
 *
 * The kernels take ASCII strings.  Every rule of any provider that looks at a letter's
 * neighbours needs some character that is not ASCII, so among ASCII strings a collation
 * treats each letter alike wherever it stands.  It is asked once how: in Turkish, I and i
 * are not a pair.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "kernels/letter_case.h"

#define NASCII 127

typedef struct GvCaseState
{
	bool known;
	bool plain;
} GvCaseState;

bool
gv_has_plain_ascii_case(Oid collation)
{
	char ascii[NASCII];

	for (int i = 0; i < NASCII; i++)
		ascii[i] = (char) (i + 1);
	return strcmp(str_tolower(ascii, NASCII, collation), asc_tolower(ascii, NASCII)) == 0 &&
		   strcmp(str_toupper(ascii, NASCII, collation), asc_toupper(ascii, NASCII)) == 0;
}

static bool
prepare_case(GvCall *call)
{
	GvCaseState *state = gv_call_state(call, sizeof(GvCaseState));
	Oid collation = gv_call_site(call->source).collation;

	if (!state->known)
		*state =
			(GvCaseState){true, OidIsValid(collation) && gv_has_plain_ascii_case(collation)};
	return state->plain;
}

static inline bool
change_case(GvCall *call, int row, GvString string, Datum *result)
{
	if (!gv_string_is_ascii(string))
		return false;

	char *changed = gv_varlena_alloc(call->expr.program->arena, string.length);

	*result = PointerGetDatum(changed);
	return gv_change_ascii_case(string, VARDATA(changed),
								call->kernel->function == F_UPPER_TEXT);
}

static void
map_case(GvCall *call, GvRows rows)
{
	gv_map_strings(call, rows, GV_WHOLE_VALUE, change_case);
}

#define CASE_KERNEL                                                                            \
	.map = map_case, .prepare = prepare_case, .detoasts = true, .cost = GV_COSTLY

const GvCallKernel gv_letter_case_kernels[] = {
	{F_LOWER_TEXT, CASE_KERNEL},
	{F_UPPER_TEXT, CASE_KERNEL},
	{0},
};
