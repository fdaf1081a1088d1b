// SPDX-License-Identifier: GPL-2.0
/*
 * Send rings. Packets are staged in their queue's batch, which is posted with
 * one doorbell and at most one completion.
 *
 * A full UD ring stops the netdev's queue. An RC ring is full when its window
 * is, and then throttles the queue. What still arrives waits in a backlog.
 */

#include "io/ip.h"
#include "io/queue.h"

/* Enough for an ACK or a small request, behind any of our headers */
#define IPOR_INLINE_SIZE	128
/* Inline sends are unsignalled, but a stall shows only by a missing signal. */
#define IPOR_SIGNAL_INTERVAL	(HZ / 10)

struct ipor_send_slot {
	struct ib_cqe	cqe;
	struct ipor_sq	*sq;
	struct sk_buff	*skb;		/* NULL if it was sent inline */
	struct ipor_ah	*old_ah;	/* put when this slot completes */
	u32		seq;
	u32		nr_sges;
	struct ib_sge	sges[];
};

static struct ipor_target *ipor_backlog_target(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct ipor_target) > sizeof(skb->cb));
	return (struct ipor_target *)skb->cb;
}

static struct ipor_send_slot *ipor_sq_slot(const struct ipor_sq *sq, u32 seq)
{
	return sq->slots + (seq & sq->mask) * sq->slot_size;
}

static bool ipor_sq_has_room(const struct ipor_sq *sq)
{
	/* Pairs with ipor_sq_set_limit(): NAPI is done with the freed slots. */
	return (s32)(smp_load_acquire(&sq->limit) - sq->head) > 0;
}

static bool ipor_sq_is_ud(const struct ipor_sq *sq)
{
	return sq->attr.transport == IPOR_UD;
}

static void ipor_sq_set_limit(struct ipor_sq *sq)
{
	u32 limit = ipor_sq_is_ud(sq) ? sq->tail + sq->attr.depth :
			ipor_window_limit(&sq->window, sq->tail);

	/* Pairs with ipor_sq_has_room(). */
	smp_store_release(&sq->limit, limit);
}

static void ipor_send_slot_unmap(struct ib_device *ibdev,
				 struct ipor_send_slot *slot)
{
	u32 i;

	for (i = 0; i < slot->nr_sges; i++)
		ib_dma_unmap_page(ibdev, slot->sges[i].addr,
				  slot->sges[i].length, DMA_TO_DEVICE);
}

/* An inline request is copied by the CPU, so it takes virtual addresses. */
static int ipor_send_slot_add(struct ib_device *ibdev,
			      struct ipor_send_slot *slot, struct page *page,
			      u32 offset, u32 len, bool inlined)
{
	struct ib_sge *sge = &slot->sges[slot->nr_sges];

	if (inlined) {
		sge->addr = (uintptr_t)page_address(page) + offset;
	} else {
		sge->addr = ib_dma_map_page(ibdev, page, offset, len,
					    DMA_TO_DEVICE);
		if (unlikely(ib_dma_mapping_error(ibdev, sge->addr)))
			return -ENOMEM;
	}
	sge->length = len;
	slot->nr_sges++;
	return 0;
}

/* Point the slot's SGEs at all but the first @skip bytes of @skb. */
static int ipor_send_slot_map(struct ib_device *ibdev,
			      struct ipor_send_slot *slot,
			      const struct sk_buff *skb, u32 skip, bool inlined)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	const void *data = skb->data + skip;
	int err = 0, i;

	slot->nr_sges = 0;
	if (skb_headlen(skb) > skip)
		err = ipor_send_slot_add(ibdev, slot, virt_to_page(data),
					 offset_in_page(data),
					 skb_headlen(skb) - skip, inlined);
	for (i = 0; i < info->nr_frags && !err; i++)
		err = ipor_send_slot_add(ibdev, slot,
					 skb_frag_page(&info->frags[i]),
					 skb_frag_off(&info->frags[i]),
					 skb_frag_size(&info->frags[i]),
					 inlined);
	if (unlikely(err))
		ipor_send_slot_unmap(ibdev, slot);
	return err;
}

static bool ipor_batch_needs_signal(const struct ipor_batch *batch)
{
	const struct ipor_sq *sq = batch->sq;

	return batch->mapped_bytes || sq->full ||
	       sq->head - sq->signalled >= sq->attr.depth / 2 ||
	       (!ipor_sq_is_ud(sq) &&
		jiffies - sq->signalled_at > IPOR_SIGNAL_INTERVAL);
}

/* The request before the head will bring a completion. */
static void ipor_sq_note_signal(struct ipor_sq *sq)
{
	if (!ipor_sq_awaits_completion(sq))
		WRITE_ONCE(sq->progress_at, jiffies);
	WRITE_ONCE(sq->signalled, sq->head);
	sq->signalled_at = jiffies;
}

/**
 * ipor_batch_post() - post a queue's staged requests, with one doorbell
 * @queue: the queue
 *
 * Context: The queue's transmit lock.
 */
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
		if (!ipor_sq_is_ud(sq))
			ipor_window_sent(&sq->window, ipor_sq_completed(sq),
					 sq->head);
	}
	if (ipor_sq_is_ud(sq) && batch->mapped_bytes)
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

static void ipor_sq_fill_ud(const struct ipor_target *to, struct sk_buff *skb,
			    struct ib_ud_wr *ud, u32 lso_hlen)
{
	ud->ah = to->ah->ibah;
	ud->remote_qpn = to->qpn;
	ud->remote_qkey = to->sq->attr.qkey;
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		ud->wr.send_flags |= IB_SEND_IP_CSUM;
	if (lso_hlen) {
		ud->wr.opcode = IB_WR_LSO;
		ud->header = skb->data;
		ud->hlen = lso_hlen;
		ud->mss = skb_shinfo(skb)->gso_size;
	}
}

/*
 * RC holds a packet until the peer has it. On a long path TCP would count the
 * wire as a queue, and any other socket may have further peers to send to.
 */
static bool ipor_sq_should_orphan(const struct ipor_sq *sq,
				  const struct sk_buff *skb)
{
	return !ipor_sq_is_ud(sq) && skb->sk &&
	       (READ_ONCE(sq->window.long_path) || !ipor_sock_is_tcp(skb->sk));
}

/* Returns false after a counted drop. */
static bool ipor_sq_stage(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ipor_queue *queue = sq->queue;
	struct ipor_batch *batch = &queue->batch;
	struct ipor_ctx *ctx = queue->ctx;
	struct ib_send_wr *wr;
	u32 lso_hlen = 0;
	bool inlined;

	if (to->ah && skb_is_gso(skb))
		lso_hlen = skb_tcp_all_headers(skb);
	inlined = skb->len <= sq->max_inline && !lso_hlen;

	if (unlikely(skb_shinfo(skb)->nr_frags >= sq->max_sges &&
		     skb_linearize(skb)) ||
	    ipor_send_slot_map(ctx->ibdev, slot, skb, lso_hlen, inlined)) {
		ipor_drop(ctx, skb, IPOR_STAT_TX_NO_MEMORY);
		return false;
	}
	if (unlikely(!ipor_sq_use_ah(sq, slot, to->ah))) {
		if (!inlined)
			ipor_send_slot_unmap(ctx->ibdev, slot);
		ipor_drop(ctx, skb, IPOR_STAT_TX_UNRESOLVED);
		return false;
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
		ipor_sq_fill_ud(to, skb, container_of(wr, struct ib_ud_wr, wr),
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
		if (ipor_sq_should_orphan(sq, skb))
			skb_orphan(skb);
	}
	slot->seq = sq->head;
	WRITE_ONCE(sq->head, sq->head + 1);
	return true;
}

static void ipor_sq_defer(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;

	if (ipor_backlog_is_full(&sq->backlog)) {
		ipor_drop(sq->queue->ctx, skb, IPOR_STAT_TX_BACKLOG_FULL);
	} else if (to->ah && !ipor_ah_tryget(to->ah)) {
		ipor_drop(sq->queue->ctx, skb, IPOR_STAT_TX_UNRESOLVED);
	} else {
		*ipor_backlog_target(skb) = *to;
		ipor_backlog_add(&sq->backlog, skb);
	}
}

/* The ring has room for @skb. */
static void ipor_sq_submit(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;
	struct ipor_queue *queue = sq->queue;

	if (queue->batch.sq != sq) {
		ipor_batch_post(queue);
		queue->batch.sq = sq;
	}
	if (!ipor_sq_stage(to, skb))
		return;

	/*
	 * The request that fills the ring is signalled, and posted only after
	 * this is set. So its completion cannot miss the flag.
	 */
	if (unlikely(!ipor_sq_has_room(sq))) {
		WRITE_ONCE(sq->full, true);
		if (ipor_sq_is_ud(sq))
			netif_tx_stop_queue(queue->txq);
	}
	if (sq->full || queue->batch.count == IPOR_POST_BATCH)
		ipor_batch_post(queue);
}

/**
 * ipor_sq_send() - stage a packet, or keep it until a full ring has room
 * @to: its destination
 * @skb: the packet, which starts with the wire's header
 *
 * Context: The queue's transmit lock, until after ipor_batch_post().
 */
void ipor_sq_send(const struct ipor_target *to, struct sk_buff *skb)
{
	struct ipor_sq *sq = to->sq;

	ipor_assert_tx_locked(sq->queue);
	if (unlikely(sq->full))
		ipor_sq_defer(to, skb);
	else
		ipor_sq_submit(to, skb);

	if (unlikely(sq->full) && !ipor_sq_is_ud(sq))
		ipor_throttle_engage(sq->queue);
}

static struct sk_buff *ipor_sq_undefer(struct ipor_sq *sq,
				       struct ipor_target *to)
{
	struct sk_buff *skb = ipor_backlog_take(&sq->backlog);

	if (skb)
		*to = *ipor_backlog_target(skb);
	return skb;
}

static void ipor_sq_wake_queue(struct ipor_sq *sq)
{
	if (ipor_sq_is_ud(sq)) {
		if (!sq->full)
			netif_tx_wake_queue(sq->queue->txq);
	} else if (sq->full) {
		ipor_throttle_renew(sq->queue);
	} else {
		ipor_throttle_release(sq->queue);
	}
}

static void ipor_sq_resume(struct ipor_sq *sq)
{
	struct netdev_queue *txq = sq->queue->txq;
	struct ipor_target to;
	struct sk_buff *skb;

	if (likely(!READ_ONCE(sq->full)))
		return;

	__netif_tx_lock(txq, smp_processor_id());
	/* The completion may be older than the send that filled the ring. */
	if (ipor_sq_has_room(sq)) {
		/* The watchdog must not take a long backlog for a hang. */
		txq_trans_cond_update(txq);
		WRITE_ONCE(sq->full, false);
		while (!sq->full && (skb = ipor_sq_undefer(sq, &to))) {
			ipor_sq_submit(&to, skb);
			ipor_ah_put(to.ah);
		}
		ipor_batch_post(sq->queue);
		ipor_sq_wake_queue(sq);
	}
	__netif_tx_unlock(txq);
}

/**
 * ipor_sq_start_credits() - make an unused RC ring obey its receiver's reports
 * @sq: the ring
 */
void ipor_sq_start_credits(struct ipor_sq *sq)
{
	sq->window.credit = IPOR_MIN_CREDIT;
	ipor_sq_set_limit(sq);
}

/**
 * ipor_sq_grant() - apply a receiver's report, which is not trusted
 * @sq: an RC ring
 * @count: the low bits of how many messages it has consumed
 * @credit: how many more it has buffers for
 *
 * Context: NAPI.
 * Return: false if the report cannot be true.
 */
bool ipor_sq_grant(struct ipor_sq *sq, u32 count, u32 credit)
{
	bool valid;

	spin_lock(&sq->tail_lock);
	valid = ipor_window_grant(&sq->window, ipor_sq_posted(sq), count,
				  credit);
	ipor_sq_set_limit(sq);
	spin_unlock(&sq->tail_lock);

	ipor_sq_resume(sq);
	return valid;
}

/**
 * ipor_sq_lapse_credit() - leave an idle lane only the least credit
 * @sq: the ring, which is not full
 *
 * Context: The queue's transmit lock.
 */
void ipor_sq_lapse_credit(struct ipor_sq *sq)
{
	spin_lock(&sq->tail_lock);
	ipor_window_lapse(&sq->window, sq->head);
	ipor_sq_set_limit(sq);
	spin_unlock(&sq->tail_lock);
}

/**
 * ipor_sq_probe() - send an empty message ahead of a lane's backlog
 * @sq: the ring, which may be full
 *
 * Context: The queue's transmit lock, between batches.
 * Return: false if the slot for it is still in use.
 */
bool ipor_sq_probe(struct ipor_sq *sq)
{
	struct ipor_send_slot *slot = ipor_sq_slot(sq, sq->head);
	struct ib_send_wr wr = {
		.wr_cqe		= &slot->cqe,
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
	};
	u32 used;

	ipor_assert_tx_locked(sq->queue);
	spin_lock(&sq->tail_lock);
	used = sq->head - sq->tail;
	spin_unlock(&sq->tail_lock);
	if (used > sq->attr.depth)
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

/**
 * ipor_sq_orphan() - let the sockets of a ring's packets go on without them
 * @sq: the ring
 *
 * Context: The queue's transmit lock.
 */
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

	skb_queue_walk(&sq->backlog.skbs, skb)
		skb_orphan(skb);
}

/**
 * ipor_sq_drop_backlog() - drop the packets that wait for room
 * @sq: the ring
 *
 * Context: The queue's transmit lock, unless nothing can send on the ring.
 */
void ipor_sq_drop_backlog(struct ipor_sq *sq)
{
	struct ipor_target to;
	struct sk_buff *skb;

	while ((skb = ipor_sq_undefer(sq, &to))) {
		ipor_ah_put(to.ah);
		ipor_drop(sq->queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
	}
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
		ipor_send_slot_unmap(slot->sq->queue->ctx->ibdev, slot);
		slot->skb = NULL;
	}
	return skb;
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
	WRITE_ONCE(sq->progress_at, jiffies);
	WRITE_ONCE(sq->tail, end);

	if (ipor_sq_is_ud(sq))
		netdev_tx_completed_queue(sq->queue->txq, packets, bytes);
	else
		ipor_window_completed(&sq->window, end);
	ipor_sq_set_limit(sq);
	spin_unlock(&sq->tail_lock);

	if (unlikely(failed)) {
		WRITE_ONCE(sq->failure, sq->failure ?: wc->status);
		sq->attr.error(sq, true);
		return;
	}
	if (unlikely(ipor_window_is_cramped(&sq->window)))
		sq->attr.cramped(sq);
	ipor_sq_resume(sq);
}

/**
 * ipor_sq_drain() - make every request of a UD ring complete
 * @sq: the ring
 *
 * Nothing may send on it any more. ipor_sq_completed() will reach
 * ipor_sq_posted().
 *
 * Return: 0, or a negative errno.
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
	u32 i, j;

	sq = kzalloc(sizeof(*sq), GFP_KERNEL);
	if (!sq)
		return ERR_PTR(err);

	sq->queue = queue;
	sq->attr = *attr;
	sq->limit = attr->depth;
	ipor_window_init(&sq->window, attr->depth);
	/* A lane has one more slot, for a probe. */
	sq->mask = roundup_pow_of_two(attr->depth +
				      (attr->transport == IPOR_LANE)) - 1;
	sq->max_sges = queue->ctx->limits.send_sges;
	sq->slot_size = struct_size(slot, sges, sq->max_sges);
	ipor_backlog_init(&sq->backlog, &queue->io->backlog_bytes);
	spin_lock_init(&sq->tail_lock);
	sq->slots = kvcalloc(sq->mask + 1, sq->slot_size,
			     GFP_KERNEL | __GFP_NOWARN);
	if (!sq->slots)
		goto free_sq;

	for (i = 0; i <= sq->mask; i++) {
		slot = ipor_sq_slot(sq, i);
		slot->cqe.done = ipor_sq_done;
		slot->sq = sq;
		for (j = 0; j < sq->max_sges; j++)
			slot->sges[j].lkey = queue->ctx->pd->local_dma_lkey;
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

/**
 * ipor_sq_destroy() - destroy a ring and its queue pair, and drop its packets
 * @sq: the ring, or NULL. Nothing sends on it, and NAPI will see no more of its
 *	completions.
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
	ipor_sq_drop_backlog(sq);
	ipor_ah_put(sq->ah);
	kvfree(sq->slots);
	kfree(sq);
}
