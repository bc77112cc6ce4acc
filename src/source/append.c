/*
 * append.c
 *		A source that reads an Append's children in turn.
 *
 * The Append still chooses each next child, so run-time pruning and Parallel
 * Append are the server's own.  Only the current child has a source, which keeps
 * memory the same however many partitions there are.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "source/sources.h"

typedef struct AppendSource
{
	GvSource source;
	AppendState *append;
	const Bitmapset *attnos;
	int capacity;
	Oid user; /* whose privileges each child's expressions are compiled with */
	MemoryContext child_context;
	GvSource *child; /* NULL between children */
	bool done;
} AppendSource;

bool
gv_append_supported(PlanState *node)
{
	return IsA(node, AppendState) && ((AppendState *) node)->as_nasyncplans == 0;
}

static void
drop_child(AppendSource *self)
{
	self->child = NULL;
	MemoryContextReset(self->child_context);
}

static bool
open_next_child(AppendSource *self)
{
	AppendState *append = self->append;
	MemoryContext caller = MemoryContextSwitchTo(append->ps.state->es_query_cxt);

	self->done = append->as_nplans == 0 || !append->choose_next_subplan(append);
	if (!self->done)
	{
		Oid user;
		int security;

		append->as_begun = true;
		GetUserIdAndSecContext(&user, &security);
		SetUserIdAndSecContext(self->user, security | SECURITY_LOCAL_USERID_CHANGE);
		MemoryContextSwitchTo(self->child_context);
		self->child = gv_source_create(append->appendplans[append->as_whichplan], self->attnos,
									   self->capacity);
		SetUserIdAndSecContext(user, security);
	}
	MemoryContextSwitchTo(caller);
	return !self->done;
}

static int
append_next(GvSource *source, GvBatchLimit limit)
{
	AppendSource *self = (AppendSource *) source;

	while (!self->done && (self->child != NULL || open_next_child(self)))
	{
		int nrows = gv_source_next(self->child, limit);

		if (nrows > 0)
		{
			source->columns = self->child->columns;
			source->batch_bytes = self->child->batch_bytes;
			return nrows;
		}
		drop_child(self);
	}
	return 0;
}

static void
append_rescan(GvSource *source)
{
	AppendSource *self = (AppendSource *) source;

	drop_child(self);
	self->done = false;
}

static void
append_describe(GvSource *source, GvSourceInfo *info)
{
	AppendSource *self = (AppendSource *) source;

	for (int i = 0; i < self->append->as_nplans; i++)
	{
		GvSource *child = gv_source_create(self->append->appendplans[i], self->attnos, 1);

		child->methods->describe(child, info);
	}
}

static const GvSourceMethods append_methods = {
	append_next,
	append_rescan,
	append_describe,
};

GvSource *
gv_append_source(AppendState *append, const Bitmapset *attnos, int capacity)
{
	AppendSource *self = palloc0(sizeof(AppendSource));

	self->source.methods = &append_methods;
	self->append = append;
	self->attnos = attnos;
	self->capacity = capacity;
	self->user = GetUserId();
	self->child_context =
		AllocSetContextCreate(CurrentMemoryContext, "GroupValues child", ALLOCSET_SMALL_SIZES);
	return &self->source;
}
