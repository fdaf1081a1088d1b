// SPDX-License-Identifier: GPL-2.0
/*
 * Send rings. Packets are staged in their queue's batch, which is posted with
 * one doorbell and at most one completion. A ring's owner sends nothing on it
 * while it is full.
 */

#include <linux/tcp.h>

#include "io/queue.h"

/* Enough for an ACK or a small request, behind any of our headers */
#define IPOR_INLINE_SIZE	128
/* Inline sends are unsignalled, but a stall shows only by a missing signal. */
#define IPOR_SIGNAL_INTERVAL	(HZ / 10)
/* With its pages' unused ends, a longer packet may span over 128 KiB. */
#define IPOR_MAX_LIST_BYTES	(SZ_64K + SZ_1K)

struct ipor_send_slot {
	struct ib_cqe	cqe;
	struct ipor_sq	*sq;
	struct sk_buff	*skb;		/* NULL if it was sent inline */
	struct ipor_ah	*old_ah;	/* put when this slot completes */
	ktime_t		posted_at;	/* if it is signalled, on RC */
	u32		seq;
	u32		nr_entries;
	struct scatterlist entries[];	/* of @skb, while that is mapped */
};

static struct ipor_send_slot *ipor_sq_slot(const struct ipor_sq *sq, u32 seq)
{
	return sq->slots + (seq & sq->mask) * sq->slot_size;
}

static bool ipor_sq_has_room(const struct ipor_sq *sq)
{
	/* Pairs with ipor_sq_done(), which is done with the freed slots. */
	return sq->head - smp_load_acquire(&sq->tail) < sq->attr.depth;
}

/*
 * An IOMMU maps a whole list for the cost of one page. But its address ranges
 * above 128 KiB come from under a global lock, so a big message's entries are
 * mapped one by one.
 */
static u32 ipor_send_slot_step(const struct ipor_send_slot *slot,
			       const struct sk_buff *skb)
{
	return skb->len > IPOR_MAX_LIST_BYTES ? 1 : slot->nr_entries;
}

static void ipor_send_slot_unmap(struct ipor_send_slot *slot,
				 const struct sk_buff *skb)
{
	u32 step = ipor_send_slot_step(slot, skb), i;

	for (i = 0; i < slot->nr_entries; i += step)
		ib_dma_unmap_sg(slot->sq->queue->ctx->ibdev, &slot->entries[i],
				step, DMA_TO_DEVICE);
}

/* Returns the number of @sges that it has filled, or a negative errno. */
static int ipor_send_slot_map(struct ipor_send_slot *slot,
			      const struct sk_buff *skb, struct ib_sge *sges)
{
	u32 step = ipor_send_slot_step(slot, skb), count = 0, i, mapped;
	struct ipor_ctx *ctx = slot->sq->queue->ctx;
	struct scatterlist *entry;

	for (i = 0; i < slot->nr_entries; i += step) {
		entry = &slot->entries[i];
		mapped = ib_dma_map_sg(ctx->ibdev, entry, step, DMA_TO_DEVICE);
		if (unlikely(!mapped)) {
			slot->nr_entries = i;
			ipor_send_slot_unmap(slot, skb);
			return -ENOMEM;
		}

		for (; mapped--; entry++)
			sges[count++] = (struct ib_sge) {
				.addr	= sg_dma_address(entry),
				.length	= sg_dma_len(entry),
				.lkey	= ctx->pd->local_dma_lkey,
			};
	}
	return count;
}

/*
 * Point @sges at all but the first @skip bytes of @skb, which are linear.
 * Returns their number, or a negative errno.
 */
static int ipor_send_slot_fill(struct ipor_send_slot *slot, struct sk_buff *skb,
			       u32 skip, bool inlined, struct ib_sge *sges)
{
	const skb_frag_t *frag = skb_shinfo(skb)->frags;
	u32 nr_frags = skb_shinfo(skb)->nr_frags, i;
	struct scatterlist *entry = slot->entries;

	sg_init_table(entry, 1 + nr_frags);
	if (skb_headlen(skb) > skip)
		sg_set_buf(entry++, skb->data + skip, skb_headlen(skb) - skip);
	/* An IOMMU would take an empty entry for the end of the list. */
	for (; nr_frags--; frag++)
		if (skb_frag_size(frag))
			sg_set_page(entry++, skb_frag_page(frag),
				    skb_frag_size(frag), skb_frag_off(frag));
	slot->nr_entries = entry - slot->entries;
	if (!inlined)
		return ipor_send_slot_map(slot, skb, sges);

	/* The CPU copies an inline request, so that takes virtual addresses. */
	for (i = 0; i < slot->nr_entries; i++)
		sges[i] = (struct ib_sge) {
			.addr	= (uintptr_t)sg_virt(&slot->entries[i]),
			.length	= slot->entries[i].length,
		};
	return i;
}

static bool ipor_batch_needs_signal(const struct ipor_batch *batch)
{
	const struct ipor_sq *sq = batch->sq;

	return batch->mapped_bytes || sq->full ||
	       sq->head - sq->signalled >= sq->attr.depth / 2 ||
	       jiffies - sq->signalled_at > IPOR_SIGNAL_INTERVAL;
}

/* The request before the head will bring a completion. */
static void ipor_sq_note_signal(struct ipor_sq *sq)
{
	if (!ipor_sq_awaits_completion(sq))
		WRITE_ONCE(sq->progress_at, jiffies);
	WRITE_ONCE(sq->signalled, sq->head);
	sq->signalled_at = jiffies;
	if (sq->attr.transport != IPOR_UD)
		ipor_sq_slot(sq, sq->head - 1)->posted_at = ktime_get();
}

/* Under the transmit lock: post the staged requests, with one doorbell. */
void ipor_batch_post(struct ipor_queue *queue)
{
	struct ipor_batch *batch = &queue->batch;
	struct ipor_sq *sq = batch->sq;
	struct sk_buff *skb, *next;
	struct ib_send_wr *last;

	ipor_assert_tx_locked(queue);
	if (!batch->count)
		return;

	last = &batch->wrs[batch->count - 1].wr;
	last->next = NULL;
	if (ipor_batch_needs_signal(batch)) {
		last->send_flags |= IB_SEND_SIGNALED;
		ipor_sq_note_signal(sq);
	}
	if (sq->attr.transport == IPOR_UD && batch->mapped_bytes)
		netdev_tx_sent_queue(queue->txq, batch->mapped_bytes);

	/* What was not posted stays in the ring until that is destroyed. */
	if (ipor_verb(queue->ctx, ib_post_send, sq->qp, &batch->wrs[0].wr,
		      NULL))
		sq->attr.error(sq, false);

	skb_list_walk_safe(batch->inlined, skb, next) {
		skb_mark_not_on_list(skb);
		consume_skb(skb);
	}
	batch->inlined = NULL;
	batch->mapped_bytes = 0;
	batch->count = 0;
	batch->nr_sges = 0;
}

/* Hold one reference for a whole run of packets to one destination. */
static bool ipor_sq_use_ah(struct ipor_sq *sq, struct ipor_send_slot *slot,
			   struct ipor_ah *ah)
{
	if (likely(ah == sq->ah))
		return true;
	if (!ipor_ah_tryget(ah))
		return false;

	slot->old_ah = sq->ah;
	sq->ah = ah;
	return true;
}

static void ipor_sq_fill_ud(const struct ipor_sq *sq, struct sk_buff *skb,
			    const struct ipor_target *to, struct ib_ud_wr *ud,
			    u32 lso_hlen)
{
	ud->ah = to->ah->ibah;
	ud->remote_qpn = to->qpn;
	ud->remote_qkey = sq->attr.qkey;
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		ud->wr.send_flags |= IB_SEND_IP_CSUM;
	if (lso_hlen) {
		ud->wr.opcode = IB_WR_LSO;
		ud->header = skb->data;
		ud->hlen = lso_hlen;
		ud->mss = skb_shinfo(skb)->gso_size;
	}
}

/* Returns false after a counted drop. */
static bool ipor_sq_stage(struct ipor_sq *sq, struct sk_buff *skb,
			  const struct ipor_target *to)
{
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ipor_queue *queue = sq->queue;
	struct ipor_batch *batch = &queue->batch;
	struct ipor_ctx *ctx = queue->ctx;
	struct ib_sge *sges = &batch->sges[batch->nr_sges];
	int nr_sges = -ENOMEM;
	struct ib_send_wr *wr;
	u32 lso_hlen = 0;
	bool inlined;

	if (to && skb_is_gso(skb))
		lso_hlen = skb_tcp_all_headers(skb);
	inlined = skb->len <= sq->max_inline && !lso_hlen;

	if (likely(skb_shinfo(skb)->nr_frags < sq->max_sges) ||
	    !skb_linearize(skb))
		nr_sges = ipor_send_slot_fill(slot, skb, lso_hlen, inlined,
					      sges);
	if (unlikely(nr_sges < 0)) {
		ipor_drop(ctx, skb, IPOR_STAT_TX_NO_MEMORY);
		return false;
	}
	if (to && unlikely(!ipor_sq_use_ah(sq, slot, to->ah))) {
		if (!inlined)
			ipor_send_slot_unmap(slot, skb);
		ipor_drop(ctx, skb, IPOR_STAT_TX_UNRESOLVED);
		return false;
	}

	wr = &batch->wrs[batch->count].wr;
	if (batch->count)
		batch->wrs[batch->count - 1].wr.next = wr;
	batch->count++;
	batch->nr_sges += nr_sges;
	wr->wr_cqe = &slot->cqe;
	wr->sg_list = sges;
	wr->num_sge = nr_sges;
	wr->opcode = IB_WR_SEND;
	wr->send_flags = inlined ? IB_SEND_INLINE : 0;
	if (to)
		ipor_sq_fill_ud(sq, skb, to,
				container_of(wr, struct ib_ud_wr, wr),
				lso_hlen);

	ipor_traffic_add(&queue->tx.stats, sq->attr.transport, skb->len);
	ipor_traffic_add_segments(&queue->tx.stats, skb);
	skb_tx_timestamp(skb);
	if (inlined) {
		skb->next = batch->inlined;
		batch->inlined = skb;
	} else {
		slot->skb = skb;
		batch->mapped_bytes += skb->len;
	}
	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
	return true;
}

/**
 * ipor_sq_send() - stage a packet, or count it as dropped
 * @sq: the ring, which is not full
 * @skb: the packet, which starts with the wire's header
 * @to: its destination, or NULL on RC
 * @orphan: whether its socket may go on before it completes
 *
 * Context: The queue's transmit lock, until after ipor_batch_post().
 */
void ipor_sq_send(struct ipor_sq *sq, struct sk_buff *skb,
		  const struct ipor_target *to, bool orphan)
{
	struct ipor_queue *queue = sq->queue;

	ipor_assert_tx_locked(queue);
	if (queue->batch.sq != sq) {
		ipor_batch_post(queue);
		queue->batch.sq = sq;
	}
	if (!ipor_sq_stage(sq, skb, to))
		return;
	if (orphan)
		skb_orphan(skb);

	/*
	 * The request that fills the ring is signalled, and posted only after
	 * this is set. So its completion cannot miss the flag.
	 */
	if (unlikely(!ipor_sq_has_room(sq)))
		WRITE_ONCE(sq->full, true);
	if (sq->full || queue->batch.count == IPOR_POST_BATCH ||
	    queue->batch.nr_sges + sq->max_sges > IPOR_BATCH_SGES)
		ipor_batch_post(queue);
}

/*
 * Under the transmit lock: send an empty message on a lane, even if that is
 * full. Returns false if the slot for that is still in use.
 */
bool ipor_sq_probe(struct ipor_sq *sq)
{
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ib_send_wr wr = {
		.wr_cqe		= &slot->cqe,
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
	};

	ipor_batch_post(sq->queue);
	/* Pairs with ipor_sq_done(), which is done with the freed slots. */
	if (sq->head - smp_load_acquire(&sq->tail) > sq->attr.depth)
		return false;

	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
	ipor_sq_note_signal(sq);
	if (!ipor_sq_has_room(sq))
		WRITE_ONCE(sq->full, true);
	if (ipor_verb(sq->queue->ctx, ib_post_send, sq->qp, &wr, NULL))
		sq->attr.error(sq, false);
	return true;
}

/* Under the transmit lock: let the sockets go on without their packets. */
void ipor_sq_orphan(struct ipor_sq *sq)
{
	struct sk_buff *skb;
	u32 seq;

	spin_lock(&sq->tail_lock);
	for (seq = sq->tail; seq != sq->head; seq++) {
		skb = ipor_sq_slot(sq, seq)->skb;
		if (skb)
			skb_orphan(skb);
	}
	spin_unlock(&sq->tail_lock);
}

/* Empty a slot, and hand its packet, if it kept one, to the caller. */
static struct sk_buff *ipor_send_slot_release(struct ipor_send_slot *slot)
{
	struct sk_buff *skb = slot->skb;

	if (unlikely(slot->old_ah)) {
		ipor_ah_put(slot->old_ah);
		slot->old_ah = NULL;
	}
	if (skb) {
		ipor_send_slot_unmap(slot, skb);
		slot->skb = NULL;
	}
	return skb;
}

static void ipor_sq_time(struct ipor_sq *sq, ktime_t posted_at)
{
	u32 rtt = min_t(u64, ktime_get() - posted_at, U32_MAX);

	WRITE_ONCE(sq->min_rtt, min(sq->min_rtt, rtt));
	WRITE_ONCE(sq->max_rtt, max(sq->max_rtt / 16 * 15, rtt));
}

static void ipor_sq_wake(struct ipor_sq *sq)
{
	struct netdev_queue *txq = sq->queue->txq;

	__netif_tx_lock(txq, smp_processor_id());
	/* The completion may be older than the send that filled the ring. */
	if (ipor_sq_has_room(sq)) {
		WRITE_ONCE(sq->full, false);
		sq->attr.wake(sq);
	}
	__netif_tx_unlock(txq);
}

/* A completion also stands for the unsignalled requests before it. */
static void ipor_sq_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_send_slot *last =
		container_of(wc->wr_cqe, typeof(*last), cqe);
	u32 end = last->seq + 1, seq, packets = 0, bytes = 0;
	bool failed = wc->status != IB_WC_SUCCESS;
	struct ipor_sq *sq = last->sq;
	struct sk_buff *skb;

	/*
	 * When an mlx5 device dies, its driver may complete a request a second
	 * time.
	 */
	if (unlikely(last->seq - sq->tail > sq->mask))
		return;

	spin_lock(&sq->tail_lock);
	for (seq = sq->tail; seq != end; seq++) {
		skb = ipor_send_slot_release(ipor_sq_slot(sq, seq));
		if (!skb)
			continue;

		packets++;
		bytes += skb->len;
		if (unlikely(failed && seq == last->seq))
			ipor_drop(sq->queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
		else
			napi_consume_skb(skb, NAPI_POLL_WEIGHT);
	}
	if (sq->attr.transport == IPOR_UD)
		netdev_tx_completed_queue(sq->queue->txq, packets, bytes);
	else if (likely(!failed))
		ipor_sq_time(sq, last->posted_at);
	WRITE_ONCE(sq->progress_at, jiffies);
	/* Pairs with the senders' tests for room. */
	smp_store_release(&sq->tail, end);
	spin_unlock(&sq->tail_lock);

	if (unlikely(failed)) {
		WRITE_ONCE(sq->failure, sq->failure ?: wc->status);
		sq->attr.error(sq, true);
	} else if (unlikely(READ_ONCE(sq->full))) {
		ipor_sq_wake(sq);
	}
}

/*
 * Make every request of a UD ring complete, so that ipor_sq_completed() reaches
 * ipor_sq_posted(). Nothing may send on the ring any more.
 */
int ipor_sq_drain(struct ipor_sq *sq)
{
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ib_ud_wr drain = {
		.wr.wr_cqe	= &slot->cqe,
		.wr.opcode	= IB_WR_SEND,
		.wr.send_flags	= IB_SEND_SIGNALED,
	};
	int err = ipor_qp_set_state(sq->queue->ctx, sq->qp, IB_QPS_ERR);

	/* A full ring ends in a signalled request, and so needs no drain WR. */
	if (err || sq->signalled == sq->head)
		return err;

	drain.ah = sq->ah->ibah;
	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
	return ipor_verb(sq->queue->ctx, ib_post_send, sq->qp, &drain.wr, NULL);
}

static struct ib_qp *ipor_sq_create_qp(struct ipor_queue *queue,
				       struct ib_qp_init_attr *init)
{
	struct ipor_ctx *ctx = queue->ctx;
	struct ib_qp_cap cap = {
		.max_send_wr	= init->cap.max_send_wr,
		.max_send_sge	= ctx->limits.send_sges,
		/* Not every driver takes 0. */
		.max_recv_wr	= init->cap.max_recv_wr ?: 1,
		.max_recv_sge	= init->cap.max_recv_sge ?: 1,
	};
	struct ib_qp *qp;

	init->send_cq = queue->cq;
	init->recv_cq = queue->cq;
	init->sq_sig_type = IB_SIGNAL_REQ_WR;

	/* No attribute gives the inline limit, so try with and without. */
	init->cap = cap;
	init->cap.max_inline_data = IPOR_INLINE_SIZE;
	qp = ib_create_qp(ctx->pd, init);
	if (PTR_ERR_OR_ZERO(qp) == -EINVAL) {
		init->cap = cap;
		qp = ib_create_qp(ctx->pd, init);
	}
	return ipor_verb_check_ptr(ctx, "ib_create_qp", qp);
}

/**
 * ipor_sq_create() - create a send ring, and its queue pair in the reset state
 * @queue: the queue
 * @attr: the ring's
 * @init: the queue pair's type, flags, handler, numbers of requests, and SGEs
 *	for receiving
 *
 * Return: the ring, or an ERR_PTR().
 */
struct ipor_sq *ipor_sq_create(struct ipor_queue *queue,
			       const struct ipor_sq_attr *attr,
			       struct ib_qp_init_attr *init)
{
	struct ipor_send_slot *slot;
	struct ipor_sq *sq;
	int err = -ENOMEM;
	u32 i;

	sq = kzalloc(sizeof(*sq), GFP_KERNEL);
	if (!sq)
		return ERR_PTR(err);

	sq->queue = queue;
	sq->attr = *attr;
	sq->min_rtt = U32_MAX;
	/* A lane has one more slot, for a probe. */
	sq->mask = roundup_pow_of_two(attr->depth +
				      (attr->transport == IPOR_LANE)) - 1;
	sq->max_sges = queue->ctx->limits.send_sges;
	sq->slot_size = struct_size(slot, entries, sq->max_sges);
	spin_lock_init(&sq->tail_lock);
	sq->slots = kvcalloc(sq->mask + 1, sq->slot_size,
			     GFP_KERNEL | __GFP_NOWARN);
	if (!sq->slots)
		goto free_sq;

	for (i = 0; i <= sq->mask; i++) {
		slot = ipor_sq_slot(sq, i);
		slot->cqe.done = ipor_sq_done;
		slot->sq = sq;
	}

	sq->qp = ipor_sq_create_qp(queue, init);
	err = PTR_ERR_OR_ZERO(sq->qp);
	if (err)
		goto free_slots;

	if (!IS_ENABLED(CONFIG_HIGHMEM))
		sq->max_inline =
			min_t(u32, init->cap.max_inline_data, IPOR_INLINE_SIZE);
	return sq;

free_slots:
	kvfree(sq->slots);
free_sq:
	kfree(sq);
	return ERR_PTR(err);
}

/*
 * Destroy @sq, if there is one, and drop its packets. Nothing sends on it, and
 * NAPI will see no more of its completions.
 */
void ipor_sq_destroy(struct ipor_sq *sq)
{
	struct sk_buff *skb;

	if (!sq)
		return;

	ib_destroy_qp(sq->qp);
	for (; sq->tail != sq->head; sq->tail++) {
		skb = ipor_send_slot_release(ipor_sq_slot(sq, sq->tail));
		if (skb)
			ipor_drop(sq->queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
	}
	ipor_ah_put(sq->ah);
	kvfree(sq->slots);
	kfree(sq);
}
