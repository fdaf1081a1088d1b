// SPDX-License-Identifier: GPL-2.0
/*
 * Receive rings. A slot is a work request over pages, after an optional small
 * buffer for headers. A page leaves its slot only once another has been found,
 * so a ring stays full however short memory is.
 *
 * The stack pays for each page, so in a slot of 64 KiB those after the first
 * are large ones. Where none can be had, single pages do the same job more
 * slowly. A slot of half a page or less takes only a fragment of one.
 *
 * Data is copied out of a page that cannot be replaced, or that is too empty
 * to charge a socket for.
 */

#include "io/queue.h"

/* Copying this much is cheaper than replacing the page. */
#define IPOR_COPYBREAK		(PAGE_SIZE / 16)
#define IPOR_FRAG_COPYBREAK	256
/* For the headers that the stack pulls */
#define IPOR_MIN_LINEAR		256

#define IPOR_LARGE_ORDER	get_order(SZ_32K)
#define IPOR_LARGE_SIZE		(PAGE_SIZE << IPOR_LARGE_ORDER)

/* A pool keeps this much for reuse at most, which covers a full TCP window. */
#define IPOR_MAX_SPARE		SZ_8M

static struct ib_device *ipor_rq_ibdev(const struct ipor_rq *rq)
{
	return rq->queue->ctx->ibdev;
}

static bool ipor_rq_page_is_large(const struct ipor_rq *rq, u32 index)
{
	return index && rq->large_pool;
}

static struct page_pool *ipor_rq_pool(const struct ipor_rq *rq, u32 index)
{
	return ipor_rq_page_is_large(rq, index) ? rq->large_pool : rq->pool;
}

/* Give a slot a new page or fragment, or fail and leave it the old one. */
static __always_inline int ipor_recv_slot_refill(struct ipor_recv_slot *slot,
						 u32 index, gfp_t gfp)
{
	struct ipor_rq *rq = slot->rq;
	unsigned int offset = 0;
	struct page *page;

	gfp |= __GFP_NOWARN;
	if (rq->frag_size)
		page = page_pool_alloc_frag(rq->pool, &offset, rq->frag_size,
					    gfp);
	else
		page = page_pool_alloc_pages(ipor_rq_pool(rq, index), gfp);
	if (unlikely(!page)) {
		if (ipor_rq_page_is_large(rq, index))
			ipor_count(rq->queue->ctx, IPOR_STAT_RX_NO_LARGE_PAGE);
		return -ENOMEM;
	}

	slot->pages[index] = page;
	slot->frag_offset = offset;
	if (ib_uses_virt_dma(ipor_rq_ibdev(rq)))
		slot->page_sges[index].addr = (uintptr_t)page_address(page);
	else
		slot->page_sges[index].addr = page_pool_get_dma_addr(page);
	slot->page_sges[index].addr += offset;
	return 0;
}

/* Borrow a buffer from the device for just long enough to copy from it. */
static void ipor_rq_copy(struct ipor_rq *rq, const struct ib_sge *sge,
			 const void *data, u32 offset, void *buf, u32 len)
{
	struct ib_device *ibdev = ipor_rq_ibdev(rq);

	ib_dma_sync_single_for_cpu(ibdev, sge->addr + offset, len,
				   DMA_FROM_DEVICE);
	memcpy(buf, data + offset, len);
	ib_dma_sync_single_for_device(ibdev, sge->addr + offset, len,
				      DMA_FROM_DEVICE);
}

/**
 * ipor_rq_read_head() - copy out a completed slot's buffer for headers
 * @slot: the slot
 * @buf: has room for the ring's head_len
 */
void ipor_rq_read_head(struct ipor_recv_slot *slot, void *buf)
{
	ipor_rq_copy(slot->rq, slot->sges, slot->head, 0, buf,
		     slot->rq->head_len);
}

/**
 * ipor_rq_read() - copy from within one page of a completed slot
 * @slot: the slot
 * @index: which page
 * @offset: in that page
 * @buf: where to
 * @len: how much
 */
void ipor_rq_read(struct ipor_recv_slot *slot, u32 index, u32 offset, void *buf,
		  u32 len)
{
	ipor_rq_copy(slot->rq, &slot->page_sges[index],
		     page_address(slot->pages[index]) + slot->frag_offset,
		     offset, buf, len);
}

void ipor_frame_copy(const struct ipor_frame *frame, u32 offset, void *buf,
		     u32 len)
{
	struct ipor_recv_slot *slot = frame->slot;
	u32 i = 0, part;

	for (offset += frame->offset; len;
	     offset += part, buf += part, len -= part) {
		while (offset >= slot->page_sges[i].length)
			offset -= slot->page_sges[i++].length;
		part = min(len, slot->page_sges[i].length - offset);
		ipor_rq_read(slot, i, offset, buf, part);
	}
}

/*
 * Returns the skb that takes the next fragment of @skb, or NULL. In single
 * pages a big message has too many for one, and goes on in a frag_list.
 */
static struct sk_buff *ipor_skb_find_room(struct sk_buff *skb)
{
	struct sk_buff **next = &skb_shinfo(skb)->frag_list;

	if (likely(skb_shinfo(skb)->nr_frags < MAX_SKB_FRAGS))
		return skb;

	for (; *next; next = &(*next)->next)
		if (skb_shinfo(*next)->nr_frags < MAX_SKB_FRAGS)
			return *next;

	*next = alloc_skb(0, GFP_ATOMIC | __GFP_NOWARN);
	if (*next) {
		skb_mark_for_recycle(*next);
		skb->truesize += (*next)->truesize;
	}
	return *next;
}

/* @room is what ipor_skb_find_room() returned for @skb. */
static void ipor_skb_add_frag(struct sk_buff *skb, struct sk_buff *room,
			      struct page *page, u32 offset, u32 len,
			      u32 truesize)
{
	skb_add_rx_frag(room, skb_shinfo(room)->nr_frags, page, offset, len,
			truesize);
	if (likely(room == skb))
		return;

	skb->len += len;
	skb->data_len += len;
	skb->truesize += truesize;
	skb->pfmemalloc |= room->pfmemalloc;
}

/* Give a page to @skb, if it can be replaced. */
static int ipor_recv_slot_move_page(struct ipor_recv_slot *slot, u32 index,
				    struct sk_buff *skb, u32 offset, u32 len)
{
	struct sk_buff *room = ipor_skb_find_room(skb);
	u32 start = slot->frag_offset + offset;
	u64 addr = slot->page_sges[index].addr;
	struct page *page = slot->pages[index];
	struct ipor_rq *rq = slot->rq;
	gfp_t gfp;

	/* A large page spares the reserves, since a copy will do. */
	gfp = ipor_rq_page_is_large(rq, index) ? GFP_NOWAIT : GFP_ATOMIC;
	if (unlikely(!room || ipor_recv_slot_refill(slot, index, gfp)))
		return -ENOMEM;

	ib_dma_sync_single_for_cpu(ipor_rq_ibdev(rq), addr, offset + len,
				   DMA_FROM_DEVICE);
	ipor_skb_add_frag(skb, room, page, start, len,
			  rq->frag_size ?: page_size(page));
	compat_release_page(ipor_rq_pool(rq, index), page);
	return 0;
}

/* Returns @len bytes, at most a page, for an skb's fragment, or NULL. */
static void *ipor_alloc_frag(u32 len)
{
	struct page *page;

	/* The fragment cache asks for large pages first, which may be short. */
	if (len < PAGE_SIZE)
		return napi_alloc_frag(len);

	page = dev_alloc_page();
	return page ? page_address(page) : NULL;
}

/* Give @skb a copy of a page's data, in no more memory than that needs. */
static int ipor_recv_slot_copy_page(struct ipor_recv_slot *slot, u32 index,
				    struct sk_buff *skb, u32 offset, u32 len)
{
	struct sk_buff *room;
	struct page *page;
	void *buf;
	u32 part;

	for (; len; offset += part, len -= part) {
		part = min_t(u32, len, PAGE_SIZE);
		room = ipor_skb_find_room(skb);
		buf = room ? ipor_alloc_frag(part) : NULL;
		if (unlikely(!buf))
			return -ENOMEM;

		ipor_rq_read(slot, index, offset, buf, part);
		page = virt_to_head_page(buf);
		ipor_skb_add_frag(skb, room, page, buf - page_address(page),
				  part, SKB_DATA_ALIGN(part));
	}
	return 0;
}

/*
 * A socket is charged for the empty part of a page too, and a datagram socket
 * then holds fewer packets. A packet above the MTU is GSO, for which the time
 * of a copy matters more, since TCP compacts a queue that is too empty.
 */
static bool ipor_recv_slot_is_wasteful(const struct ipor_recv_slot *slot,
				       u32 index, u32 used, u32 packet_len)
{
	const struct ipor_rq *rq = slot->rq;
	u32 empty;

	if (rq->frag_size)
		return false;

	empty = page_size(slot->pages[index]) - used;
	if (empty <= SZ_4K)
		return false;
	if (packet_len > READ_ONCE(rq->queue->ctx->dev->mtu))
		return empty > 2 * used;
	return empty > packet_len / 3;
}

static int ipor_recv_slot_take_pages(struct ipor_recv_slot *slot,
				     struct sk_buff *skb, u32 offset, u32 len)
{
	u32 i, part, left;

	for (i = 0, left = len; left; i++, left -= part, offset = 0) {
		part = min(left, slot->page_sges[i].length - offset);
		if (!ipor_recv_slot_is_wasteful(slot, i, part, len) &&
		    likely(!ipor_recv_slot_move_page(slot, i, skb, offset,
						     part)))
			continue;

		if (ipor_recv_slot_copy_page(slot, i, skb, offset, part))
			return -ENOMEM;
	}
	return 0;
}

/* The skb has room for a link header. Returns NULL if memory is short. */
struct sk_buff *ipor_frame_build_skb(const struct ipor_frame *frame)
{
	struct ipor_recv_slot *slot = frame->slot;
	u32 offset = frame->offset, len = frame->len;
	bool copy = len <= slot->rq->copybreak;
	u32 linear = IPOR_MIN_LINEAR;
	struct sk_buff *skb;

	if (copy && len > linear)
		linear = len;
	skb = napi_alloc_skb(&slot->rq->queue->napi, IPOR_HARD_LEN + linear);
	if (unlikely(!skb))
		return NULL;

	/* Older kernels wrongly merge a marked skb into one that is not. */
	skb_mark_for_recycle(skb);
	/* Undo the stack's allowance for a 14-byte header. */
	skb_reserve(skb, IPOR_HARD_LEN - NET_IP_ALIGN);
	if (copy) {
		ipor_rq_read(slot, 0, offset, __skb_put(skb, len), len);
	} else if (ipor_recv_slot_take_pages(slot, skb, offset, len)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return NULL;
	}
	return skb;
}

static int ipor_rq_post(struct ipor_rq *rq, const struct ib_recv_wr *wrs)
{
	if (rq->srq)
		return ipor_verb(rq->queue->ctx, ib_post_srq_recv, rq->srq, wrs,
				 NULL);
	return ipor_verb(rq->queue->ctx, ib_post_recv, rq->qp, wrs, NULL);
}

/**
 * ipor_rq_repost() - post a queue's recycled slots, with one doorbell
 * @queue: the queue
 *
 * Context: NAPI.
 */
void ipor_rq_repost(struct ipor_queue *queue)
{
	struct ipor_reposts *reposts = &queue->reposts;

	if (reposts->wrs && ipor_rq_post(reposts->rq, reposts->wrs))
		ipor_io_fault(queue->io);
	reposts->wrs = NULL;
}

static void ipor_rq_free_buffer(struct ipor_rq *rq, const struct ib_sge *sge,
				void *buf)
{
	if (buf)
		ib_dma_unmap_single(ipor_rq_ibdev(rq), sge->addr, sge->length,
				    DMA_FROM_DEVICE);
	kfree(buf);
}

static void ipor_recv_slot_destroy(struct ipor_recv_slot *slot)
{
	struct ipor_rq *rq = slot->rq;
	u32 i;

	ipor_rq_free_buffer(rq, slot->sges, slot->head);
	for (i = 0; i < rq->nr_pages && slot->pages[i]; i++)
		page_pool_put_full_page(ipor_rq_pool(rq, i), slot->pages[i],
					false);
	list_del(&slot->node);
	rq->nr_slots--;
	kfree(slot);
}

/**
 * ipor_rq_recycle() - have a completed slot posted again by ipor_rq_repost()
 * @slot: the slot
 *
 * Context: NAPI.
 */
void ipor_rq_recycle(struct ipor_recv_slot *slot)
{
	struct ipor_queue *queue = slot->rq->queue;

	if (unlikely(slot->rq->nr_slots > slot->rq->depth)) {
		ipor_rq_retire(slot);
		ipor_recv_slot_destroy(slot);
		return;
	}

	if (queue->reposts.rq != slot->rq) {
		ipor_rq_repost(queue);
		queue->reposts.rq = slot->rq;
	}
	slot->wr.next = queue->reposts.wrs;
	queue->reposts.wrs = &slot->wr;
}

/**
 * ipor_rq_fill() - post every slot of a new ring
 * @rq: the ring
 * @qp: the queue pair that it is for, or NULL
 * @srq: the SRQ that it is for, or NULL
 *
 * Return: 0, or a negative errno, after which the ring never counts as flushed.
 */
int ipor_rq_fill(struct ipor_rq *rq, struct ib_qp *qp, struct ib_srq *srq)
{
	struct ipor_recv_slot *slot;
	int err;

	rq->qp = qp;
	rq->srq = srq;
	rq->active = rq->depth;
	list_for_each_entry(slot, &rq->slots, node) {
		err = ipor_rq_post(rq, &slot->wr);
		if (err)
			return err;
	}
	return 0;
}

/* Returns a buffer that @sge then describes, or NULL. */
static void *ipor_rq_alloc_buffer(struct ipor_rq *rq, struct ib_sge *sge,
				  u32 len)
{
	struct ib_device *ibdev = ipor_rq_ibdev(rq);
	void *buf;

	buf = kzalloc(len, GFP_KERNEL);
	if (!buf)
		return NULL;

	sge->length = len;
	sge->addr = ib_dma_map_single(ibdev, buf, len, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(ibdev, sge->addr)) {
		kfree(buf);
		return NULL;
	}
	return buf;
}

/* After a failure too, the ring may have one more slot to destroy. */
static int ipor_rq_add_slot(struct ipor_rq *rq)
{
	u32 nr_sges = !!rq->head_len + rq->nr_pages + !!rq->spill;
	u32 size = rq->buffer_size, i;
	struct ipor_recv_slot *slot;

	slot = kzalloc(struct_size(slot, sges, nr_sges) +
		       array_size(rq->nr_pages, sizeof(*slot->pages)),
		       GFP_KERNEL | __GFP_NOWARN);
	if (!slot)
		return -ENOMEM;

	list_add_tail(&slot->node, &rq->slots);
	rq->nr_slots++;
	slot->rq = rq;
	slot->cqe.done = rq->done;
	slot->page_sges = slot->sges + !!rq->head_len;
	slot->pages = (struct page **)(slot->sges + nr_sges);
	slot->wr.wr_cqe = &slot->cqe;
	slot->wr.sg_list = slot->sges;
	slot->wr.num_sge = nr_sges;
	if (rq->spill)
		slot->sges[nr_sges - 1] = rq->spill_sge;
	for (i = 0; i < nr_sges; i++)
		slot->sges[i].lkey = rq->queue->ctx->pd->local_dma_lkey;

	for (i = 0; i < rq->nr_pages; i++) {
		gfp_t gfp = GFP_KERNEL;

		if (ipor_rq_page_is_large(rq, i))
			gfp |= __GFP_NORETRY;
		if (ipor_recv_slot_refill(slot, i, gfp))
			return -ENOMEM;

		slot->page_sges[i].length =
			min_t(u32, size, page_size(slot->pages[i]));
		size -= slot->page_sges[i].length;
	}
	if (!rq->head_len)
		return 0;

	slot->head = ipor_rq_alloc_buffer(rq, slot->sges, rq->head_len);
	return slot->head ? 0 : -ENOMEM;
}

static struct ipor_recv_slot *ipor_rq_last_slot(const struct ipor_rq *rq)
{
	return list_last_entry(&rq->slots, struct ipor_recv_slot, node);
}

/* The device has none of the slots that go. */
static void ipor_rq_truncate(struct ipor_rq *rq, u32 nr_slots)
{
	while (rq->nr_slots > nr_slots)
		ipor_recv_slot_destroy(ipor_rq_last_slot(rq));
}

static int ipor_rq_extend(struct ipor_rq *rq, u32 nr_slots)
{
	u32 before = rq->nr_slots;
	int err = 0;

	while (rq->nr_slots < nr_slots && !err)
		err = ipor_rq_add_slot(rq);
	if (err)
		ipor_rq_truncate(rq, before);

	/* A pool takes pages by the batch. This returns those left over. */
	page_pool_update_nid(rq->pool, NUMA_NO_NODE);
	return err;
}

/**
 * ipor_rq_resize() - change a ring's depth, or fail and change nothing
 * @rq: the ring
 * @depth: at most what its queue pair takes
 *
 * A ring shrinks as its surplus slots complete, since only a reset would take
 * them back from the device.
 *
 * Context: Process context, with the queue paused.
 * Return: 0, or a negative errno.
 */
int ipor_rq_resize(struct ipor_rq *rq, u32 depth)
{
	struct ib_recv_wr *added = NULL;
	struct ipor_recv_slot *slot;
	u32 i = rq->nr_slots;
	int err;

	err = ipor_rq_extend(rq, depth);
	if (err)
		return err;

	rq->depth = depth;
	WRITE_ONCE(rq->active, rq->active + rq->nr_slots - i);
	slot = ipor_rq_last_slot(rq);
	for (; i < rq->nr_slots; i++, slot = list_prev_entry(slot, node)) {
		slot->wr.next = added;
		added = &slot->wr;
	}
	if (added && ipor_rq_post(rq, added))
		ipor_io_fault(rq->queue->io);
	return 0;
}

/* Each ring has its own pools, so the worker can fill one while NAPI runs. */
static struct page_pool *ipor_rq_create_pool(const struct ipor_rq *rq,
					     u32 order, u32 nr_pages)
{
	u32 max_spare = IPOR_MAX_SPARE >> (PAGE_SHIFT + order);
	struct ib_device *ibdev = ipor_rq_ibdev(rq);
	struct page_pool_params params = {
		.order = order,
		.pool_size = min(2 * nr_pages, max_spare),
		.nid = NUMA_NO_NODE,
		.dev = ibdev->dma_device,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE << order,
	};
	struct page_pool *pool;

	if (!ib_uses_virt_dma(ibdev))
		params.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV;
	if (rq->frag_size)
		params.flags |= COMPAT_PP_FLAG_PAGE_FRAG;
	/*
	 * The kernel warns of a pool without a netdev if a socket keeps its
	 * pages. A pool made after the netdev is unregistered never reaches
	 * NAPI, and so ends before the netdev is freed.
	 */
	compat_pool_set_netdev(&params, rq->queue->ctx->dev);
	pool = page_pool_create(&params);
	return IS_ERR(pool) ? NULL : pool;
}

static struct ipor_rq *ipor_rq_build(struct ipor_queue *queue,
				     const struct ipor_rq_attr *attr,
				     u32 nr_large)
{
	u32 depth = max(attr->depth, attr->usual_depth), pages;
	struct ipor_rq *rq;

	rq = kzalloc(sizeof(*rq), GFP_KERNEL);
	if (!rq)
		return NULL;

	rq->queue = queue;
	rq->depth = attr->depth;
	INIT_LIST_HEAD(&rq->slots);
	rq->done = attr->done;
	rq->buffer_size = attr->size;
	if (IPOR_HAVE_PAGE_RECYCLING && attr->size <= PAGE_SIZE / 2)
		rq->frag_size = attr->size;
	rq->copybreak = rq->frag_size ? IPOR_FRAG_COPYBREAK : IPOR_COPYBREAK;
	rq->head_len = attr->head_len;
	rq->nr_pages = nr_large ? 1 + nr_large : PFN_UP(attr->size);
	pages = rq->frag_size ? PFN_UP(depth * rq->frag_size) :
				depth * (rq->nr_pages - nr_large);
	rq->pool = ipor_rq_create_pool(rq, 0, pages);
	if (nr_large)
		rq->large_pool = ipor_rq_create_pool(rq, IPOR_LARGE_ORDER,
						     depth * nr_large);
	if (attr->spill_len)
		rq->spill = ipor_rq_alloc_buffer(rq, &rq->spill_sge,
						 attr->spill_len);
	if (!rq->pool || (nr_large && !rq->large_pool) ||
	    (attr->spill_len && !rq->spill) || ipor_rq_extend(rq, rq->depth)) {
		ipor_rq_destroy(rq);
		return NULL;
	}
	return rq;
}

/**
 * ipor_rq_create() - allocate a ring and its buffers
 * @queue: the queue
 * @attr: its sizes
 *
 * Return: the ring, or NULL if memory is short.
 */
struct ipor_rq *ipor_rq_create(struct ipor_queue *queue,
			       const struct ipor_rq_attr *attr)
{
	u32 after_first = PAGE_ALIGN(attr->size) - PAGE_SIZE;
	struct ipor_rq *rq = NULL;

	if (IPOR_LARGE_ORDER && after_first > IPOR_LARGE_SIZE)
		rq = ipor_rq_build(queue, attr,
				   DIV_ROUND_UP(after_first, IPOR_LARGE_SIZE));
	/* A larger slot of single pages would have too many SGEs. */
	if (!rq && (attr->size <= SZ_64K || !IPOR_LARGE_ORDER))
		rq = ipor_rq_build(queue, attr, 0);
	return rq;
}

/**
 * ipor_rq_destroy() - free a ring and its buffers
 * @rq: the ring, or NULL. The device has let go of its buffers, and NAPI will
 *	see no more of them.
 */
void ipor_rq_destroy(struct ipor_rq *rq)
{
	if (!rq)
		return;

	ipor_rq_truncate(rq, 0);
	ipor_rq_free_buffer(rq, &rq->spill_sge, rq->spill);
	page_pool_destroy(rq->large_pool);
	page_pool_destroy(rq->pool);
	kfree(rq);
}
