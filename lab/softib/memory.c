// SPDX-License-Identifier: GPL-2.0
/* Memory regions, and the only code that touches what an SGE points at. */
#include <linux/dma-direct.h>
#include <linux/platform_device.h>
#include <net/checksum.h>

#include "verbs.h"

#define KEY_INDEX_SHIFT	8
#define FIRST_MR_INDEX	((SOFTIB_DMA_LKEY >> KEY_INDEX_SHIFT) + 1)

struct softib_mr {
	struct ib_mr ibmr;
	struct rcu_head rcu;
	u32 key;		/* 0 while invalid */
	int access;
	u32 max_pages;		/* 0 for a region that spans all memory */
	u32 num_pages;
	u64 pages[];
};

static struct softib_mr *to_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct softib_mr, ibmr);
}

static struct softib_mr *mr_find(struct softib_hca *hca, u32 key)
{
	return xa_load(&hca->mrs, key >> KEY_INDEX_SHIFT);
}

static void *bus_to_ptr(struct softib_hca *hca, u64 address)
{
	if (softib_config.dma)
		return phys_to_virt(dma_to_phys(&hca->pdev->dev, address));
	return (void *)(uintptr_t)address;
}

/* Fails only if the consumer changes a region that a transfer is using. */
static noinline bool cursor_load_region(struct softib_cursor *cursor)
{
	const struct ib_sge *sge = cursor->sge;
	struct softib_mr *mr = mr_find(cursor->hca, sge->lkey);
	u64 address = sge->addr + cursor->sge_offset;
	u32 len = sge->length - cursor->sge_offset;

	if (len && !mr)
		return false;
	if (len && mr->max_pages) {
		u32 page_size = mr->ibmr.page_size;
		u64 offset = address - round_down(mr->ibmr.iova, page_size);
		u64 page = offset >> ilog2(page_size);

		if (page >= mr->num_pages)
			return false;
		offset &= page_size - 1;
		address = mr->pages[page] + offset;
		len = min_t(u32, len, page_size - offset);
	}
	cursor->ptr = bus_to_ptr(cursor->hca, address);
	cursor->contiguous = len;
	cursor->sge_offset += len;
	if (cursor->sge_offset == sge->length) {
		cursor->sge_offset = 0;
		cursor->sge++;
	}
	return true;
}

static __always_inline bool cursor_load(struct softib_cursor *cursor)
{
	while (!cursor->contiguous) {
		const struct ib_sge *sge = cursor->sge;

		if (likely(sge->lkey == SOFTIB_DMA_LKEY)) {
			cursor->ptr = bus_to_ptr(cursor->hca, sge->addr);
			cursor->contiguous = sge->length;
			cursor->sge++;
		} else if (!cursor_load_region(cursor)) {
			return false;
		}
	}
	return true;
}

static void *cursor_advance(struct softib_cursor *cursor, u32 len)
{
	void *start = cursor->ptr;

	cursor->ptr += len;
	cursor->contiguous -= len;
	return start;
}

void softib_copy(struct softib_cursor *to, struct softib_cursor *from, u32 len)
{
	while (len && cursor_load(to) && cursor_load(from)) {
		u32 step = min3(len, to->contiguous, from->contiguous);
		void *source = cursor_advance(from, step);
		void *target = cursor_advance(to, step);

		memcpy(target, source, step);
		len -= step;
	}
}

void softib_skip(struct softib_cursor *cursor, u32 len)
{
	while (len && cursor_load(cursor)) {
		u32 step = min(len, cursor->contiguous);

		cursor_advance(cursor, step);
		len -= step;
	}
}

__wsum softib_checksum(struct softib_cursor *cursor, u32 len)
{
	__wsum sum = 0;
	u32 done = 0;

	while (done < len && cursor_load(cursor)) {
		u32 step = min(len - done, cursor->contiguous);
		void *start = cursor_advance(cursor, step);

		sum = csum_block_add(sum, csum_partial(start, step, 0), done);
		done += step;
	}
	return sum;
}

bool softib_mr_allows(struct ib_pd *pd, const struct ib_sge *sge, int access)
{
	struct softib_mr *mr = mr_find(to_hca(pd->device), sge->lkey);

	if (!sge->length)
		return true;
	if (!mr || mr->ibmr.pd != pd || READ_ONCE(mr->key) != sge->lkey ||
	    (access & ~mr->access))
		return false;
	return !mr->max_pages ||
	       (sge->addr >= mr->ibmr.iova && sge->length <= mr->ibmr.length &&
		sge->addr - mr->ibmr.iova <= mr->ibmr.length - sge->length);
}

bool softib_keys_allow(struct ib_pd *pd, const struct ib_sge *sge, int count,
		       int access)
{
	for (int i = 0; i < count; i++)
		if (sge[i].lkey != SOFTIB_DMA_LKEY &&
		    !softib_mr_allows(pd, &sge[i], access))
			return false;
	return true;
}

bool softib_mr_register(struct ib_pd *pd, u32 key, int access)
{
	struct softib_mr *mr = mr_find(to_hca(pd->device), key);

	if (!mr || mr->ibmr.pd != pd || READ_ONCE(mr->key))
		return false;
	mr->access = access;
	WRITE_ONCE(mr->key, key);
	return true;
}

bool softib_mr_invalidate(struct ib_pd *pd, u32 key)
{
	struct softib_mr *mr = mr_find(to_hca(pd->device), key);

	if (!mr || mr->ibmr.pd != pd || !mr->max_pages)
		return false;
	WRITE_ONCE(mr->key, 0);
	return true;
}

static struct ib_mr *mr_create(struct ib_pd *pd, u32 max_pages, int access)
{
	struct softib_hca *hca = to_hca(pd->device);
	struct softib_mr *mr;
	u32 index;
	int err;

	err = softib_object_get(hca, SOFTIB_MR);
	if (err)
		return ERR_PTR(err);
	mr = kzalloc(struct_size(mr, pages, max_pages), GFP_KERNEL);
	if (!mr) {
		err = -ENOMEM;
		goto put_object;
	}
	mr->max_pages = max_pages;
	mr->access = access;
	err = xa_alloc(&hca->mrs, &index, mr,
		       XA_LIMIT(FIRST_MR_INDEX, U32_MAX >> KEY_INDEX_SHIFT),
		       GFP_KERNEL);
	if (err)
		goto free_mr;
	mr->ibmr.lkey = index << KEY_INDEX_SHIFT;
	mr->ibmr.rkey = mr->ibmr.lkey;
	if (!max_pages)
		mr->key = mr->ibmr.lkey;
	return &mr->ibmr;

free_mr:
	kfree(mr);
put_object:
	softib_object_put(hca, SOFTIB_MR);
	return ERR_PTR(err);
}

static struct ib_mr *softib_get_dma_mr(struct ib_pd *pd, int access)
{
	return mr_create(pd, 0, access);
}

static struct ib_mr *softib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
				     u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > softib_config.limits.mr_pages)
		return ERR_PTR(softib_refuse(to_hca(pd->device),
					     "a region of %u pages", max_pages));
	return mr_create(pd, max_pages, 0);
}

/* The core gives a device without this verb no kernel clients at all. */
static struct ib_mr *softib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
					u64 iova, int access,
					COMPAT_REG_USER_MR_TAIL)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int softib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct softib_hca *hca = to_hca(ibmr->device);
	struct softib_mr *mr = to_mr(ibmr);

	xa_erase(&hca->mrs, ibmr->lkey >> KEY_INDEX_SHIFT);
	softib_object_put(hca, SOFTIB_MR);
	kfree_rcu(mr, rcu);
	return 0;
}

static int mr_add_page(struct ib_mr *ibmr, u64 address)
{
	struct softib_mr *mr = to_mr(ibmr);

	if (mr->num_pages == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->num_pages++] = address;
	return 0;
}

static int softib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg,
			    int nents, unsigned int *offset)
{
	to_mr(ibmr)->num_pages = 0;
	return ib_sg_to_pages(ibmr, sg, nents, offset, mr_add_page);
}

const struct ib_device_ops softib_mr_ops = {
	.alloc_mr = softib_alloc_mr,
	.dereg_mr = softib_dereg_mr,
	.get_dma_mr = softib_get_dma_mr,
	.map_mr_sg = softib_map_mr_sg,
	.reg_user_mr = softib_reg_user_mr,
};
