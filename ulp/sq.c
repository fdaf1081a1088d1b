// SPDX-License-Identifier: GPL-2.0
/*
 * Send rings. Packets are staged in their queue's batch, which is posted with
 * one doorbell and at most one completion.
 *
 * A full UD ring stops the netdev's queue. A full RC ring does not, since that
 * would let one peer hold up all the others: it has a bounded backlog instead.
 */

#include "conn.h"
#include "dest.h"
#include "queue.h"

/* Enough for an ACK or a small request, behind any of our headers */
#define IPOR_INLINE_SIZE	128
#define IPOR_MAX_BACKLOG_BYTES	SZ_2M
/* Even a trickle of inline sends must show that its peer is alive. */
#define IPOR_SIGNAL_INTERVAL	(HZ / 10)

static struct ipor_target *ipor_backlog_target(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct ipor_target) > sizeof(skb->cb));
	return (struct ipor_target *)skb->cb;
}

static struct ipor_send_slot *ipor_sq_slot(const struct ipor_sq *sq, u32 seq)
{
	return sq->slots + (seq & sq->mask) * sq->slot_size;
}

static u32 ipor_sq_room(const struct ipor_sq *sq)
{
	/* Pairs with ipor_sq_done(): it has finished with the slots that it freed. */
	return sq->depth - (sq->head - smp_load_acquire(&sq->tail));
}

static void ipor_sq_post_failed(struct ipor_sq *sq)
{
	if (sq->conn)
		ipor_conn_notify(sq->conn, IPOR_SAW_ERROR);
	else
		ipor_link_fault(sq->queue->link);
}

static void ipor_slot_unmap(struct ib_device *ibdev, struct ipor_send_slot *slot)
{
	u32 i;

	for (i = 0; i < slot->nr_sges; i++)
		ib_dma_unmap_page(ibdev, slot->sges[i].addr, slot->sges[i].length,
				  DMA_TO_DEVICE);
}

/* An inline request is copied by the CPU, so it takes virtual addresses. */
static int ipor_slot_add(struct ib_device *ibdev, struct ipor_send_slot *slot,
			 struct page *page, u32 offset, u32 len, bool inlined)
{
	struct ib_sge *sge = &slot->sges[slot->nr_sges];

	if (inlined) {
		sge->addr = (uintptr_t)page_address(page) + offset;
	} else {
		sge->addr = ib_dma_map_page(ibdev, page, offset, len, DMA_TO_DEVICE);
		if (unlikely(ib_dma_mapping_error(ibdev, sge->addr)))
			return -ENOMEM;
	}
	sge->length = len;
	slot->nr_sges++;
	return 0;
}

/* Point the slot's SGEs at all but the first @skip bytes of @skb. */
static int ipor_slot_map(struct ib_device *ibdev, struct ipor_send_slot *slot,
			 const struct sk_buff *skb, u32 skip, bool inlined)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	const void *data = skb->data + skip;
	int err = 0, i;

	slot->nr_sges = 0;
	if (skb_headlen(skb) > skip)
		err = ipor_slot_add(ibdev, slot, virt_to_page(data),
				    offset_in_page(data), skb_headlen(skb) - skip,
				    inlined);
	for (i = 0; i < info->nr_frags && !err; i++)
		err = ipor_slot_add(ibdev, slot, skb_frag_page(&info->frags[i]),
				    skb_frag_off(&info->frags[i]),
				    skb_frag_size(&info->frags[i]), inlined);
	if (unlikely(err))
		ipor_slot_unmap(ibdev, slot);
	return err;
}

static bool ipor_batch_needs_signal(const struct ipor_batch *batch)
{
	const struct ipor_sq *sq = batch->sq;

	return batch->held_bytes || sq->full ||
	       sq->head - sq->signalled >= sq->depth / 2 ||
	       (sq->conn && jiffies - sq->signalled_at > IPOR_SIGNAL_INTERVAL);
}

void ipor_batch_post(struct ipor_queue *queue)
{
	struct ipor_batch *batch = &queue->batch;
	struct ipor_sq *sq = batch->sq;
	struct sk_buff *skb, *next;
	struct ib_send_wr *last;

	if (!batch->count)
		return;

	last = &batch->wrs[batch->count - 1].wr;
	last->next = NULL;
	if (ipor_batch_needs_signal(batch)) {
		last->send_flags |= IB_SEND_SIGNALED;
		WRITE_ONCE(sq->signalled, sq->head);
		sq->signalled_at = jiffies;
	}
	if (!sq->conn && batch->held_bytes)
		netdev_tx_sent_queue(queue->txq, batch->held_bytes);

	/* Whatever was not posted stays in the ring, which is about to go. */
	if (unlikely(ib_post_send(sq->qp, &batch->wrs[0].wr, NULL)))
		ipor_sq_post_failed(sq);

	skb_list_walk_safe(batch->inlined, skb, next) {
		skb_mark_not_on_list(skb);
		consume_skb(skb);
	}
	batch->inlined = NULL;
	batch->held_bytes = 0;
	batch->count = 0;
}

/* Hold one reference for a whole run of packets to one destination. */
static bool ipor_sq_use_ah(struct ipor_sq *sq, struct ipor_send_slot *slot,
			   struct ipor_ah *ah)
{
	if (likely(ah == sq->ah))
		return true;
	if (!refcount_inc_not_zero(&ah->refs))
		return false;

	slot->old_ah = sq->ah;
	sq->ah = ah;
	return true;
}

static void ipor_sq_address(const struct ipor_target *to, struct sk_buff *skb,
			    struct ib_ud_wr *ud, u32 lso_hlen)
{
	ud->ah = to->ah->ah;
	ud->remote_qpn = to->qpn;
	ud->remote_qkey = be32_to_cpu(to->sq->queue->link->record.qkey);
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		ud->wr.send_flags |= IB_SEND_IP_CSUM;
	if (lso_hlen) {
		ud->wr.opcode = IB_WR_LSO;
		ud->header = skb->data;
		ud->hlen = lso_hlen;
		ud->mss = skb_shinfo(skb)->gso_size;
	}
}

static void ipor_sq_stage(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ipor_queue *queue = sq->queue;
	struct ipor_batch *batch = &queue->batch;
	struct ipor_link *link = queue->link;
	struct ib_send_wr *wr;
	u32 lso_hlen = 0;
	bool inlined;

	if (to->ah && skb_is_gso(skb))
		lso_hlen = skb_tcp_all_headers(skb);
	inlined = skb->len <= sq->max_inline && !lso_hlen;

	if (unlikely(skb_shinfo(skb)->nr_frags >= link->limits.send_sges &&
		     skb_linearize(skb)) ||
	    ipor_slot_map(link->ibdev, slot, skb, lso_hlen, inlined)) {
		ipor_drop(link, skb, IPOR_TX_NO_MEMORY);
		return;
	}
	if (unlikely(!ipor_sq_use_ah(sq, slot, to->ah))) {
		if (!inlined)
			ipor_slot_unmap(link->ibdev, slot);
		ipor_drop(link, skb, IPOR_TX_UNRESOLVED);
		return;
	}

	wr = &batch->wrs[batch->count].wr;
	if (batch->count)
		batch->wrs[batch->count - 1].wr.next = wr;
	batch->count++;
	wr->wr_cqe = &slot->cqe;
	wr->sg_list = slot->sges;
	wr->num_sge = slot->nr_sges;
	wr->opcode = IB_WR_SEND;
	wr->send_flags = inlined ? IB_SEND_INLINE : 0;
	if (to->ah)
		ipor_sq_address(to, skb, container_of(wr, struct ib_ud_wr, wr),
				lso_hlen);

	ipor_queue_account(&queue->tx, sq->transport, skb->len);
	skb_tx_timestamp(skb);
	if (inlined) {
		skb->next = batch->inlined;
		batch->inlined = skb;
	} else {
		slot->skb = skb;
		batch->held_bytes += skb->len;
	}
	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
}

static void ipor_sq_defer(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;

	if (sq->backlog_bytes > IPOR_MAX_BACKLOG_BYTES) {
		ipor_drop(sq->queue->link, skb, IPOR_TX_BACKLOG_FULL);
	} else if (to->ah && !refcount_inc_not_zero(&to->ah->refs)) {
		ipor_drop(sq->queue->link, skb, IPOR_TX_UNRESOLVED);
	} else {
		*ipor_backlog_target(skb) = *to;
		sq->backlog_bytes += skb->truesize;
		__skb_queue_tail(&sq->backlog, skb);
	}
}

/* Send @skb, whose data starts with the wire's header. The caller posts. */
void ipor_sq_send(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;
	struct ipor_queue *queue = sq->queue;

	if (unlikely(sq->full)) {
		ipor_sq_defer(to, skb);
		return;
	}

	if (queue->batch.sq != sq) {
		ipor_batch_post(queue);
		queue->batch.sq = sq;
	}
	ipor_sq_stage(to, skb);

	/*
	 * The request that fills the ring is signalled, and posted only after
	 * this is set. So its completion cannot miss the flag.
	 */
	if (unlikely(!ipor_sq_room(sq))) {
		WRITE_ONCE(sq->full, true);
		if (!sq->conn)
			netif_tx_stop_queue(queue->txq);
	}
	if (sq->full || queue->batch.count == IPOR_POST_BATCH)
		ipor_batch_post(queue);
}

static struct sk_buff *ipor_sq_undefer(struct ipor_sq *sq, struct ipor_target *to)
{
	struct sk_buff *skb = __skb_dequeue(&sq->backlog);

	if (skb) {
		*to = *ipor_backlog_target(skb);
		sq->backlog_bytes -= skb->truesize;
	}
	return skb;
}

static void ipor_sq_resume(struct ipor_sq *sq)
{
	struct netdev_queue *txq = sq->queue->txq;
	struct ipor_target to;
	struct sk_buff *skb;

	__netif_tx_lock(txq, smp_processor_id());
	/* The completion may be older than the send that filled the ring. */
	if (ipor_sq_room(sq)) {
		WRITE_ONCE(sq->full, false);
		while (!sq->full && (skb = ipor_sq_undefer(sq, &to))) {
			ipor_sq_send(&to, skb);
			ipor_ah_put(to.ah);
		}
		ipor_batch_post(sq->queue);
		if (!sq->conn && !sq->full)
			netif_tx_wake_queue(txq);
	}
	__netif_tx_unlock(txq);
}

/* Under the transmit lock, or with the datapath stopped */
void ipor_sq_drop_backlog(struct ipor_sq *sq)
{
	struct ipor_target to;
	struct sk_buff *skb;

	while ((skb = ipor_sq_undefer(sq, &to))) {
		ipor_ah_put(to.ah);
		ipor_drop(sq->queue->link, skb, IPOR_TX_SEND_ERROR);
	}
}

/* Empty a slot, and hand its packet, if it kept one, to the caller. */
static struct sk_buff *ipor_slot_release(struct ipor_send_slot *slot)
{
	struct sk_buff *skb = slot->skb;

	if (unlikely(slot->old_ah)) {
		ipor_ah_put(slot->old_ah);
		slot->old_ah = NULL;
	}
	if (skb) {
		ipor_slot_unmap(slot->sq->queue->link->ibdev, slot);
		slot->skb = NULL;
	}
	return skb;
}

/* A completion also stands for the unsignalled requests before it. */
static void ipor_sq_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_send_slot *last = container_of(wc->wr_cqe, typeof(*last), cqe);
	u32 end = last->seq + 1, seq, packets = 0, bytes = 0;
	bool failed = wc->status != IB_WC_SUCCESS;
	struct ipor_sq *sq = last->sq;
	struct sk_buff *skb;

	/* When an mlx5 device dies, its driver may complete a request a second time. */
	if (unlikely(last->seq - sq->tail >= sq->depth))
		return;

	for (seq = sq->tail; seq != end; seq++) {
		skb = ipor_slot_release(ipor_sq_slot(sq, seq));
		if (!skb)
			continue;

		packets++;
		bytes += skb->len;
		if (unlikely(failed && seq == last->seq))
			ipor_drop(sq->queue->link, skb, IPOR_TX_SEND_ERROR);
		else
			napi_consume_skb(skb, NAPI_POLL_WEIGHT);
	}
	/* Pairs with ipor_sq_room(). */
	smp_store_release(&sq->tail, end);

	if (!sq->conn)
		netdev_tx_completed_queue(sq->queue->txq, packets, bytes);
	if (likely(!failed)) {
		if (unlikely(READ_ONCE(sq->full)))
			ipor_sq_resume(sq);
	} else if (sq->conn) {
		ipor_conn_notify(sq->conn, IPOR_SAW_ERROR);
	} else {
		WRITE_ONCE(sq->failed, true);
		ipor_wake(sq->queue->link, IPOR_EVENT_RINGS);
	}
}

/* Nothing sends on this UD ring any more. Make its tail reach its head. */
int ipor_sq_flush(struct ipor_sq *sq)
{
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ib_ud_wr marker = {
		.wr.wr_cqe	= &slot->cqe,
		.wr.opcode	= IB_WR_SEND,
		.wr.send_flags	= IB_SEND_SIGNALED,
	};
	int err = ipor_qp_move(sq->qp, IB_QPS_ERR);

	/* A full ring ends in a signalled request, so there is room for a marker. */
	if (err || sq->signalled == sq->head)
		return err;

	marker.ah = sq->ah->ah;
	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
	return ib_post_send(sq->qp, &marker.wr, NULL);
}

static struct ib_qp *ipor_sq_create_qp(struct ipor_queue *queue,
				       struct ib_qp_init_attr *init)
{
	struct ib_qp_cap cap = {
		.max_send_wr	= init->cap.max_send_wr,
		.max_send_sge	= queue->link->limits.send_sges,
		/* Unused, but not every driver takes 0. */
		.max_recv_wr	= 1,
		.max_recv_sge	= 1,
	};
	struct ib_qp *qp;

	init->send_cq = queue->cq;
	init->recv_cq = queue->cq;
	init->sq_sig_type = IB_SIGNAL_REQ_WR;

	/* No attribute gives the inline limit: the only way to learn is to ask. */
	init->cap = cap;
	init->cap.max_inline_data = IPOR_INLINE_SIZE;
	qp = ib_create_qp(queue->link->pd, init);
	if (PTR_ERR_OR_ZERO(qp) != -EINVAL)
		return qp;

	init->cap = cap;
	return ib_create_qp(queue->link->pd, init);
}

/* The caller chooses the queue pair's type, handler and number of requests. */
struct ipor_sq *ipor_sq_create(struct ipor_queue *queue,
			       struct ib_qp_init_attr *init, u32 depth)
{
	struct ipor_link *link = queue->link;
	struct ipor_send_slot *slot;
	struct ipor_sq *sq;
	u32 i, j;

	sq = kzalloc(sizeof(*sq), GFP_KERNEL);
	if (!sq)
		return NULL;

	sq->queue = queue;
	sq->depth = depth;
	sq->mask = roundup_pow_of_two(depth) - 1;
	sq->slot_size = struct_size(slot, sges, link->limits.send_sges);
	__skb_queue_head_init(&sq->backlog);
	sq->slots = kvcalloc(sq->mask + 1, sq->slot_size, GFP_KERNEL | __GFP_NOWARN);
	if (!sq->slots)
		goto free_sq;

	for (i = 0; i <= sq->mask; i++) {
		slot = ipor_sq_slot(sq, i);
		slot->cqe.done = ipor_sq_done;
		slot->sq = sq;
		for (j = 0; j < link->limits.send_sges; j++)
			slot->sges[j].lkey = link->pd->local_dma_lkey;
	}

	sq->qp = ipor_sq_create_qp(queue, init);
	if (IS_ERR(sq->qp))
		goto free_slots;

	if (!IS_ENABLED(CONFIG_HIGHMEM))
		sq->max_inline = min_t(u32, init->cap.max_inline_data, IPOR_INLINE_SIZE);
	return sq;

free_slots:
	kvfree(sq->slots);
free_sq:
	kfree(sq);
	return NULL;
}

/* Nothing sends on @sq, and NAPI will see no more of its completions. */
void ipor_sq_destroy(struct ipor_sq *sq)
{
	struct sk_buff *skb;

	if (!sq)
		return;

	ib_destroy_qp(sq->qp);
	for (; sq->tail != sq->head; sq->tail++) {
		skb = ipor_slot_release(ipor_sq_slot(sq, sq->tail));
		if (skb)
			ipor_drop(sq->queue->link, skb, IPOR_TX_SEND_ERROR);
	}
	ipor_sq_drop_backlog(sq);
	ipor_ah_put(sq->ah);
	kvfree(sq->slots);
	kfree(sq);
}
