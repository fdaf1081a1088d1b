// SPDX-License-Identifier: GPL-2.0
/*
 * Receive rings. A slot is a work request over single pages, after an optional
 * small buffer for headers. A page leaves its slot only once another has been
 * found, so a ring stays full however short memory is.
 */

#include "compat.h"
#include "queue.h"

/* Copying this much is cheaper than replacing a page, and charging a socket for it. */
#define IPOR_COPYBREAK	(PAGE_SIZE / 16)
/* For the headers that the stack pulls */
#define IPOR_MIN_LINEAR	256

static struct ipor_recv_slot *ipor_rq_slot(const struct ipor_rq *rq, u32 index)
{
	return rq->slots + index * rq->slot_size;
}

static struct ib_device *ipor_rq_ibdev(const struct ipor_rq *rq)
{
	return rq->queue->link->ibdev;
}

static void ipor_slot_set_page(struct ipor_recv_slot *slot, u32 index,
			       struct page *page, bool virtual)
{
	slot->pages[index] = page;
	slot->page_sges[index].addr = virtual ? (uintptr_t)page_address(page) :
						page_pool_get_dma_addr(page);
}

/* Borrow a buffer from the device for just long enough to copy from it. */
static void ipor_rq_copy(struct ipor_rq *rq, const struct ib_sge *sge,
			 const void *data, u32 offset, void *buf, u32 len)
{
	struct ib_device *ibdev = ipor_rq_ibdev(rq);

	ib_dma_sync_single_for_cpu(ibdev, sge->addr, offset + len, DMA_FROM_DEVICE);
	memcpy(buf, data + offset, len);
	ib_dma_sync_single_for_device(ibdev, sge->addr, offset + len, DMA_FROM_DEVICE);
}

void ipor_rq_read_head(struct ipor_recv_slot *slot, void *buf)
{
	ipor_rq_copy(slot->rq, slot->sges, slot->head, 0, buf, slot->rq->head_len);
}

/* Copy from the first page. */
void ipor_rq_read(struct ipor_recv_slot *slot, u32 offset, void *buf, u32 len)
{
	ipor_rq_copy(slot->rq, slot->page_sges, page_address(slot->pages[0]),
		     offset, buf, len);
}

void ipor_frame_copy(const struct ipor_frame *frame, u32 offset, void *buf, u32 len)
{
	struct ipor_recv_slot *slot = frame->slot;
	u32 i, part;

	for (offset += frame->offset; len; offset += part, buf += part, len -= part) {
		i = offset / PAGE_SIZE;
		part = min_t(u32, len, PAGE_SIZE - offset_in_page(offset));
		ipor_rq_copy(slot->rq, &slot->page_sges[i], page_address(slot->pages[i]),
			     offset_in_page(offset), buf, part);
	}
}

static int ipor_rq_move_pages(struct ipor_recv_slot *slot, struct sk_buff *skb,
			      u32 offset, u32 len)
{
	struct ipor_rq *rq = slot->rq;
	struct ib_device *ibdev = ipor_rq_ibdev(rq);
	bool virtual = ib_uses_virt_dma(ibdev);
	struct page *page;
	u32 i, part;

	skb_mark_for_recycle(skb);
	for (i = 0; len; i++, len -= part, offset = 0) {
		page = page_pool_dev_alloc_pages(rq->pool);
		if (unlikely(!page))
			return -ENOMEM;

		part = min_t(u32, len, PAGE_SIZE - offset);
		ib_dma_sync_single_for_cpu(ibdev, slot->page_sges[i].addr,
					   offset + part, DMA_FROM_DEVICE);
		skb_add_rx_frag(skb, i, slot->pages[i], offset, part, PAGE_SIZE);
		ipor_slot_set_page(slot, i, page, virtual);
	}
	return 0;
}

/* Make an skb, with room for a link header, of @len bytes from the pages. */
struct sk_buff *ipor_rq_take(struct ipor_recv_slot *slot, u32 offset, u32 len)
{
	u32 linear = len > IPOR_MIN_LINEAR && len <= IPOR_COPYBREAK ? len : IPOR_MIN_LINEAR;
	struct sk_buff *skb;

	skb = napi_alloc_skb(&slot->rq->queue->napi, IPOR_HARD_LEN + linear);
	if (unlikely(!skb))
		return NULL;

	/* Undo the stack's allowance for a 14-byte header. */
	skb_reserve(skb, IPOR_HARD_LEN - NET_IP_ALIGN);
	if (len <= IPOR_COPYBREAK) {
		ipor_rq_read(slot, offset, __skb_put(skb, len), len);
	} else if (ipor_rq_move_pages(slot, skb, offset, len)) {
		kfree_skb_reason(skb, SKB_DROP_REASON_NOMEM);
		return NULL;
	}
	return skb;
}

static int ipor_rq_post(struct ipor_rq *rq, const struct ib_recv_wr *wrs)
{
	return rq->srq ? ib_post_srq_recv(rq->srq, wrs, NULL) :
			 ib_post_recv(rq->qp, wrs, NULL);
}

/* Post the recycled slots with one doorbell. */
void ipor_rq_repost(struct ipor_queue *queue)
{
	if (queue->reposts && unlikely(ipor_rq_post(queue->repost_rq, queue->reposts)))
		ipor_link_fault(queue->link);
	queue->reposts = NULL;
}

void ipor_rq_recycle(struct ipor_recv_slot *slot)
{
	struct ipor_queue *queue = slot->rq->queue;

	if (queue->repost_rq != slot->rq) {
		ipor_rq_repost(queue);
		queue->repost_rq = slot->rq;
	}
	slot->wr.next = queue->reposts;
	queue->reposts = &slot->wr;
}

/* Post every slot, once the caller has set the ring's queue pair or SRQ. */
int ipor_rq_fill(struct ipor_rq *rq)
{
	int err = 0;

	while (rq->active < rq->depth && !err) {
		err = ipor_rq_post(rq, &ipor_rq_slot(rq, rq->active)->wr);
		rq->active += !err;
	}
	return err;
}

static int ipor_slot_alloc_head(struct ipor_recv_slot *slot)
{
	struct ib_device *ibdev = ipor_rq_ibdev(slot->rq);
	u32 len = slot->rq->head_len;
	void *head;

	head = kzalloc(len, GFP_KERNEL);
	if (!head)
		return -ENOMEM;

	slot->sges[0].length = len;
	slot->sges[0].addr = ib_dma_map_single(ibdev, head, len, DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(ibdev, slot->sges[0].addr)) {
		kfree(head);
		return -ENOMEM;
	}
	slot->head = head;
	return 0;
}

static int ipor_slot_init(struct ipor_rq *rq, struct ipor_recv_slot *slot)
{
	u32 nr_sges = rq->nr_pages + !!rq->head_len, i;
	struct page *page;

	slot->rq = rq;
	slot->page_sges = slot->sges + !!rq->head_len;
	slot->pages = (struct page **)(slot->sges + nr_sges);
	slot->wr.wr_cqe = &slot->cqe;
	slot->wr.sg_list = slot->sges;
	slot->wr.num_sge = nr_sges;
	for (i = 0; i < nr_sges; i++) {
		slot->sges[i].lkey = rq->queue->link->pd->local_dma_lkey;
		slot->sges[i].length = PAGE_SIZE;
	}

	for (i = 0; i < rq->nr_pages; i++) {
		page = page_pool_alloc_pages(rq->pool, GFP_KERNEL | __GFP_NOWARN);
		if (!page)
			return -ENOMEM;
		ipor_slot_set_page(slot, i, page, ib_uses_virt_dma(ipor_rq_ibdev(rq)));
	}
	return rq->head_len ? ipor_slot_alloc_head(slot) : 0;
}

static void ipor_slot_exit(struct ipor_rq *rq, struct ipor_recv_slot *slot)
{
	u32 i;

	if (slot->head)
		ib_dma_unmap_single(ipor_rq_ibdev(rq), slot->sges[0].addr,
				    rq->head_len, DMA_FROM_DEVICE);
	kfree(slot->head);
	for (i = 0; slot->pages && i < rq->nr_pages && slot->pages[i]; i++)
		page_pool_put_full_page(rq->pool, slot->pages[i], false);
}

/* Each ring has its own pool, so the worker can fill one while NAPI runs. */
static struct page_pool *ipor_rq_create_pool(const struct ipor_rq *rq)
{
	struct ib_device *ibdev = ipor_rq_ibdev(rq);
	struct page_pool_params params = {
		/* Enough to take back a full TCP window */
		.pool_size	= 2 * rq->depth * rq->nr_pages,
		.nid		= NUMA_NO_NODE,
		.dev		= ibdev->dma_device,
		.dma_dir	= DMA_FROM_DEVICE,
		.max_len	= PAGE_SIZE,
	};

	if (!ib_uses_virt_dma(ibdev))
		params.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV;
	return page_pool_create(&params);
}

struct ipor_rq *ipor_rq_create(struct ipor_queue *queue, u32 depth, u32 head_len,
			       u32 nr_pages,
			       void (*done)(struct ib_cq *cq, struct ib_wc *wc))
{
	struct ipor_recv_slot *slot;
	struct ipor_rq *rq;
	u32 i;

	rq = kzalloc(sizeof(*rq), GFP_KERNEL);
	if (!rq)
		return NULL;

	rq->queue = queue;
	rq->depth = depth;
	rq->head_len = head_len;
	rq->nr_pages = nr_pages;
	rq->slot_size = ALIGN(struct_size(slot, sges, nr_pages + !!head_len) +
			      nr_pages * sizeof(*slot->pages), __alignof__(*slot));
	rq->pool = ipor_rq_create_pool(rq);
	if (IS_ERR(rq->pool)) {
		kfree(rq);
		return NULL;
	}

	rq->slots = kvcalloc(depth, rq->slot_size, GFP_KERNEL | __GFP_NOWARN);
	for (i = 0; rq->slots && i < depth; i++) {
		slot = ipor_rq_slot(rq, i);
		slot->cqe.done = done;
		if (ipor_slot_init(rq, slot))
			break;
	}
	if (i < depth) {
		ipor_rq_destroy(rq);
		return NULL;
	}
	return rq;
}

/* The device has let go of the buffers, and NAPI will see no more of them. */
void ipor_rq_destroy(struct ipor_rq *rq)
{
	u32 i;

	if (!rq)
		return;

	for (i = 0; rq->slots && i < rq->depth; i++)
		ipor_slot_exit(rq, ipor_rq_slot(rq, i));
	page_pool_destroy(rq->pool);
	kvfree(rq->slots);
	kfree(rq);
}
