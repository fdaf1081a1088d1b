// SPDX-License-Identifier: GPL-2.0
/*
 * Sends through the vendor's rings, which expect what the stack would do.
 *
 * The vendor rings its doorbell only for a packet that it is told is the last,
 * but the stack's last may take a lane or be dropped. So each packet is staged
 * until another follows it or the batch ends. hfi1 gets no batches, since it
 * would keep one back that stops the queue.
 *
 * The vendor does not check for room, but our segments and held packets come
 * whether the queue is stopped or not. Those wait in a backlog.
 */

#include "ud/vendor.h"

/* RCU keeps @ah for a staged packet, and a reference for one in the backlog. */
struct ipor_vendor_cb {
	struct ipor_ah	*ah;
	u32		qpn;
};

static struct ipor_vendor_cb *ipor_vendor_cb(struct sk_buff *skb)
{
	return (struct ipor_vendor_cb *)skb->cb;
}

static __always_inline void
ipor_vendor_xmit(struct ipor_queue *queue, struct sk_buff *skb,
		 struct ipor_vendor_cb to, bool more)
{
	struct net_device *dev = queue->txq->dev;
	struct rdma_netdev *rn = netdev_priv(dev);

	ipor_traffic_add(&queue->tx.stats, IPOR_UD, skb->len);
	ipor_traffic_add_segments(&queue->tx.stats, skb);
	skb_tx_timestamp(skb);
	/* Some versions of mlx5 would take a second timestamp. */
	if (unlikely(skb_shinfo(skb)->tx_flags & SKBTX_SW_TSTAMP))
		skb_shinfo(skb)->tx_flags &= ~SKBTX_SW_TSTAMP;

	netdev_xmit_set_more(more);
	rn->send(dev, skb, to.ah->ibah, to.qpn);
}

static void ipor_vendor_xmit_kept(struct ipor_queue *queue, struct sk_buff *skb,
				  bool more)
{
	ipor_vendor_xmit(queue, skb, *ipor_vendor_cb(skb), more);
}

/* "ethtool -L" frees the rings of queues that it leaves running. */
static bool ipor_vendor_has_ring(const struct ipor_queue *queue)
{
	return queue->index < READ_ONCE(queue->txq->dev->real_num_tx_queues);
}

static void ipor_vendor_drop_backlog(struct ipor_vendor_sender *sender)
{
	struct sk_buff *skb;

	while ((skb = ipor_backlog_take(&sender->backlog))) {
		ipor_ah_put(ipor_vendor_cb(skb)->ah);
		ipor_drop(sender->queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
	}
}

/* The vendor wakes a queue without telling us, hence the timer. */
static void ipor_vendor_send_backlog(struct ipor_vendor_sender *sender)
{
	struct ipor_queue *queue = sender->queue;
	struct sk_buff *skb;
	struct ipor_ah *ah;

	if (!ipor_vendor_has_ring(queue))
		ipor_vendor_drop_backlog(sender);

	while (!netif_tx_queue_stopped(queue->txq) &&
	       (skb = ipor_backlog_take(&sender->backlog))) {
		ah = ipor_vendor_cb(skb)->ah;
		txq_trans_cond_update(queue->txq);
		ipor_vendor_xmit_kept(queue, skb, false);
		ipor_ah_put(ah);
	}
	if (!ipor_backlog_is_empty(&sender->backlog))
		timer_reduce(&sender->timer, jiffies + 1);
}

static void ipor_vendor_retry(struct timer_list *timer)
{
	struct ipor_vendor_sender *sender =
		container_of(timer, typeof(*sender), timer);
	struct ipor_queue *queue = sender->queue;

	__netif_tx_lock(queue->txq, smp_processor_id());
	if (ipor_io_is_live(queue->io))
		ipor_vendor_send_backlog(sender);
	__netif_tx_unlock(queue->txq);
}

static void ipor_vendor_defer(struct ipor_vendor_sender *sender,
			      struct sk_buff *skb)
{
	struct ipor_ctx *ctx = sender->queue->ctx;

	if (ipor_backlog_is_full(&sender->backlog))
		ipor_drop(ctx, skb, IPOR_STAT_TX_BACKLOG_FULL);
	else if (!ipor_ah_tryget(ipor_vendor_cb(skb)->ah))
		ipor_drop(ctx, skb, IPOR_STAT_TX_UNRESOLVED);
	else
		ipor_backlog_add(&sender->backlog, skb);
	ipor_vendor_send_backlog(sender);
}

void ipor_vendor_send(struct ipor_ud *ud, struct ipor_queue *queue,
		      struct sk_buff *skb, struct ipor_ah *ah, u32 qpn)
{
	struct ipor_vendor_sender *sender = &ud->vendor->senders[queue->index];
	struct ipor_vendor_cb to = { ah, qpn };

	ipor_assert_tx_locked(queue);
	if (queue->tx.staged) {
		ipor_vendor_xmit_kept(queue, queue->tx.staged, true);
		queue->tx.staged = NULL;
	}

	if (unlikely(netif_tx_queue_stopped(queue->txq) ||
		     !ipor_backlog_is_empty(&sender->backlog) ||
		     !ipor_vendor_has_ring(queue))) {
		*ipor_vendor_cb(skb) = to;
		ipor_vendor_defer(sender, skb);
	} else if (queue->tx.more && ud->vendor->owns_qp) {
		*ipor_vendor_cb(skb) = to;
		queue->tx.staged = skb;
	} else {
		ipor_vendor_xmit(queue, skb, to, false);
	}
}

void ipor_vendor_flush(struct ipor_ud *ud, struct ipor_queue *queue)
{
	ipor_vendor_xmit_kept(queue, queue->tx.staged, false);
	queue->tx.staged = NULL;
}

/* The link is not live, and every batch has ended. */
void ipor_vendor_stop_senders(struct ipor_vendor *vendor)
{
	struct ipor_queue *queue;

	ipor_for_each_queue(queue, vendor->ud->io) {
		timer_delete_sync(&vendor->senders[queue->index].timer);
		ipor_vendor_drop_backlog(&vendor->senders[queue->index]);
	}
}

void ipor_vendor_init_senders(struct ipor_vendor *vendor)
{
	struct ipor_vendor_sender *sender;
	struct ipor_queue *queue;

	ipor_for_each_queue(queue, vendor->ud->io) {
		sender = &vendor->senders[queue->index];
		sender->queue = queue;
		ipor_backlog_init(&sender->backlog, &queue->io->backlog_bytes);
		timer_setup(&sender->timer, ipor_vendor_retry, 0);
	}
}
