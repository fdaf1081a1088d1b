/* SPDX-License-Identifier: GPL-2.0 */
/* How an HCA reaches the memory that SGEs name. */
#ifndef SOFTIB_MEMORY_H
#define SOFTIB_MEMORY_H

#include "fabric.h"

/* Not 0, so that a forgotten key is caught. No region has this index. */
#define SOFTIB_DMA_LKEY		0x100

/* A summary of a work request's SGEs. */
struct softib_sgl {
	u32 length;
	u16 count;
	bool keyed;		/* some key is not SOFTIB_DMA_LKEY */
};

/*
 * A position in a list of SGEs. It does not know where the list ends: callers
 * check lengths and keys first.
 */
struct softib_cursor {
	void *ptr;
	u32 contiguous;
	u32 sge_offset;
	const struct ib_sge *sge;
	struct softib_hca *hca;
};

static inline struct softib_cursor softib_sge_cursor(struct softib_hca *hca,
						     const struct ib_sge *sge)
{
	return (struct softib_cursor){ .sge = sge, .hca = hca };
}

static inline struct softib_cursor softib_buffer_cursor(void *buffer, u32 len)
{
	return (struct softib_cursor){ .ptr = buffer, .contiguous = len };
}

static inline void softib_sgl_fill(struct softib_sgl *sgl, struct ib_sge *to,
				   const struct ib_sge *from, int count)
{
	u64 length = 0;
	u32 keys = 0;

	for (int i = 0; i < count; i++) {
		to[i] = from[i];
		length += from[i].length;
		keys |= from[i].lkey ^ SOFTIB_DMA_LKEY;
	}
	sgl->length = min_t(u64, length, U32_MAX);
	sgl->count = count;
	sgl->keyed = keys;
}

extern const struct ib_device_ops softib_mr_ops;

bool softib_mr_allows(struct ib_pd *pd, const struct ib_sge *sge, int access);
bool softib_keys_allow(struct ib_pd *pd, const struct ib_sge *sge, int count,
		       int access);
bool softib_mr_register(struct ib_pd *pd, u32 key, int access);
bool softib_mr_invalidate(struct ib_pd *pd, u32 key);

void softib_copy(struct softib_cursor *to, struct softib_cursor *from, u32 len);
void softib_skip(struct softib_cursor *cursor, u32 len);
__wsum softib_checksum(struct softib_cursor *cursor, u32 len);

static inline void softib_read(struct softib_cursor *from, void *buffer, u32 len)
{
	struct softib_cursor to = softib_buffer_cursor(buffer, len);

	softib_copy(&to, from, len);
}

static inline void softib_write(struct softib_cursor *to, const void *buffer,
				u32 len)
{
	struct softib_cursor from = softib_buffer_cursor((void *)buffer, len);

	softib_copy(to, &from, len);
}

#endif
