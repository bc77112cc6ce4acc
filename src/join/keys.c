/*
 * keys.c
 *		The keys of a hash join, which are the first columns of either side.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/hash.h"
#include "batch/integer.h"
#include "join/keys.h"

static bool
compares_unequal_integers(Oid function)
{
	return function == F_INT24EQ || function == F_INT28EQ || function == F_INT42EQ ||
		   function == F_INT48EQ || function == F_INT82EQ || function == F_INT84EQ;
}

static void
init_key(GvJoinKey *key, const OpExpr *clause)
{
	GvKey *outer = &key->sides[GV_OUTER];
	GvKey *inner = &key->sides[GV_INNER];
	Oid outer_hash;
	Oid inner_hash;

	gv_key_init(outer, exprType(linitial(clause->args)), clause->opno, clause->inputcollid,
				NULL);
	gv_key_init(inner, exprType(lsecond(clause->args)), clause->opno, clause->inputcollid,
				NULL);
	key->integer = outer->kind->integer || compares_unequal_integers(clause->opfuncid);
	if (key->integer)
		return;

	/* Only the operator's own hash functions, one for each type, are sure to agree. */
	if (!get_op_hash_functions(clause->opno, &outer_hash, &inner_hash))
		elog(ERROR, "could not find hash function for hash operator %u", clause->opno);
	fmgr_info(inner_hash, &inner->hash);
	outer->hasher = inner->hasher = NULL;
	outer->temp = inner->temp = AllocSetContextCreate(
		CurrentMemoryContext, "GroupValues join key", ALLOCSET_SMALL_SIZES);
}

GvJoinKeys
gv_join_keys_create(List *clauses)
{
	GvJoinKeys keys = {list_length(clauses), palloc(list_length(clauses) * sizeof(GvJoinKey))};

	for (int k = 0; k < keys.count; k++)
		init_key(&keys.keys[k], list_nth_node(OpExpr, clauses, k));
	return keys;
}

GvRows
gv_join_keys_present(GvJoinKeys keys, const GvColumn *const *columns, GvRows rows,
					 uint16 *buffer)
{
	for (int k = 0; k < keys.count; k++)
		rows = gv_rows_not_null(rows, columns[k], buffer);
	return rows;
}

static void
hash_integers(const Datum *values, int width, GvRows rows, uint64 *hashes)
{
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		hashes[row] = gv_hash_add(hashes[row], gv_widen(values[row], width));
	}
}

void
gv_join_keys_hash(GvJoinKeys keys, GvSide side, const GvColumn *const *columns, GvRows rows,
				  uint64 *hashes)
{
	for (int i = 0; i < rows.count; i++)
		hashes[rows.index[i]] = GV_HASH_SEED;

	for (int k = 0; k < keys.count; k++)
	{
		GvKey *key = &keys.keys[k].sides[side];

		if (keys.keys[k].integer)
			hash_integers(columns[k]->values, key->type.typlen, rows, hashes);
		else
			key->kind->hash(key, columns[k]->values, rows, hashes);
	}
}

void
gv_join_key_compare(GvJoinKey *key, const Datum *outer, const Datum *inner, GvRows rows,
					bool *differs)
{
	int outer_width = key->sides[GV_OUTER].type.typlen;
	int inner_width = key->sides[GV_INNER].type.typlen;

	if (!key->integer)
	{
		key->sides[GV_OUTER].kind->compare(&key->sides[GV_OUTER], outer, inner, rows, differs);
		return;
	}
	for (int i = 0; i < rows.count; i++)
	{
		int row = rows.index[i];

		differs[row] |= gv_widen(outer[row], outer_width) != gv_widen(inner[row], inner_width);
	}
}
