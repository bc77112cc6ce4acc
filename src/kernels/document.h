/*
 * document.h
 *		Reading a jsonb document where it lies; utils/jsonb.h describes the format.
 */
#ifndef GV_KERNELS_DOCUMENT_H
#define GV_KERNELS_DOCUMENT_H

#include "utils/jsonb.h"

#include "batch/string.h"

/* A key or a value within a document. */
typedef struct GvItem
{
	uint32 type; /* JENTRY_ISSTRING or one of its kin */
	GvString bytes;
} GvItem;

/* Room to align a document that has a one-byte header, and to pad it. */
typedef union GvSmallDocument
{
	JEntry alignment;
	char bytes[TYPEALIGN(GV_PADDING, VARATT_SHORT_MAX) + GV_PADDING];
} GvSmallDocument;

/* A document's outermost container.  The bytes must be padded. */
static inline GvItem
gv_document_root(GvString bytes, GvSmallDocument *small)
{
	if (bytes.length < VARATT_SHORT_MAX)
	{
		/* Pieces of one size, which may run into the padding, are the quickest to copy. */
		memcpy(small->bytes, bytes.data, GV_PADDING);
		for (Size done = GV_PADDING; done < bytes.length; done += GV_PADDING)
			memcpy(small->bytes + done, bytes.data + done, GV_PADDING);
		bytes.data = small->bytes;
	}
	return (GvItem){JENTRY_ISCONTAINER, bytes};
}

static inline const JsonbContainer *
gv_container(GvItem item)
{
	return (const JsonbContainer *) item.bytes.data;
}

/* An object's keys come first, and then its values. */
static inline uint32
gv_count_children(const JsonbContainer *container)
{
	return JsonContainerSize(container) << JsonContainerIsObject(container);
}

/* Where the children's own bytes begin. */
static inline const char *
gv_contents(const JsonbContainer *container)
{
	return (const char *) (container->children + gv_count_children(container));
}

/* The child that an entry describes, given where the one before it ends. */
static inline GvItem
gv_child_from(const JsonbContainer *container, JEntry entry, uint32 start)
{
	uint32 type = entry & JENTRY_TYPEMASK;
	uint32 end = start;

	JBE_ADVANCE_OFFSET(end, entry);
	if (type == JENTRY_ISNUMERIC || type == JENTRY_ISCONTAINER)
		start = INTALIGN(start);
	return (GvItem){type, {gv_contents(container) + start, end - start}};
}

/* Reads only the container's entries, so the child's bytes need not have been fetched. */
static inline GvItem
gv_child(const JsonbContainer *container, uint32 index)
{
	JEntry entry = container->children[index];
	uint32 start = 0;

	while (index-- > 0)
	{
		start += JBE_OFFLENFLD(container->children[index]);
		if (JBE_HAS_OFF(container->children[index]))
			break;
	}
	return gv_child_from(container, entry, start);
}

/* Keys are in order of their length, and then of their bytes. */
static inline int
gv_compare_keys(GvString a, GvString b)
{
	if (a.length != b.length)
		return a.length < b.length ? -1 : 1;
	for (Size i = 0; i < a.length; i++)
	{
		if (a.data[i] != b.data[i])
			return (uint8) a.data[i] - (uint8) b.data[i];
	}
	return 0;
}

/* Finds an object's value for a key. */
static inline bool
gv_find_member(const JsonbContainer *object, GvString key, GvItem *value)
{
	uint32 count = JsonContainerSize(object);

	for (uint32 low = 0, high = count; low < high;)
	{
		uint32 middle = (low + high) / 2;
		int sign = gv_compare_keys(gv_child(object, middle).bytes, key);

		if (sign == 0)
		{
			*value = gv_child(object, count + middle);
			return true;
		}
		if (sign < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

#endif /* GV_KERNELS_DOCUMENT_H */
