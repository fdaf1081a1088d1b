// SPDX-License-Identifier: GPL-2.0
/*
 * Sends through the vendor's rings, which expect what the stack would do.
 *
 * The vendor rings its doorbell only for a packet that it is told is the last,
 * but the stack's last may take a lane or be dropped. So each packet is staged
 * until another follows it or the batch ends. hfi1 gets no batches, since it
 * would keep one back that stops the queue.
 */

#include "ud/vendor.h"

static __always_inline void
ipor_vendor_xmit(struct ipor_queue *queue, struct sk_buff *skb,
		 struct ipor_target to, bool more)
{
	struct net_device *dev = queue->txq->dev;
	struct rdma_netdev *rn = netdev_priv(dev);

	ipor_traffic_add(&queue->tx.stats, IPOR_UD, skb->len);
	ipor_traffic_add_segments(&queue->tx.stats, skb);
	if (unlikely(skb_shinfo(skb)->tx_flags)) {
		skb_tx_timestamp(skb);
		/* Some versions of mlx5 would take a second timestamp. */
		skb_shinfo(skb)->tx_flags &= ~SKBTX_SW_TSTAMP;
	}

	netdev_xmit_set_more(more);
	rn->send(dev, skb, to.ah->ibah, to.qpn);
}

/* No packet is staged, and the queue is not stopped if it has a ring. */
void ipor_vendor_send(struct ipor_ud_sender *sender, struct sk_buff *skb,
		      const struct ipor_target *to)
{
	struct ipor_queue *queue = sender->queue;

	ipor_assert_tx_locked(queue);
	if (unlikely(!ipor_vendor_has_ring(queue))) {
		ipor_drop(queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
	} else if (queue->tx.more && sender->ud->vendor->owns_qp) {
		*ipor_skb_target(skb) = *to;
		sender->staged = skb;
	} else {
		ipor_vendor_xmit(queue, skb, *to, false);
	}
}

/* Send the staged packet. @more promises another, if there is room. */
void ipor_vendor_flush(struct ipor_ud_sender *sender, bool more)
{
	struct sk_buff *skb = sender->staged;

	sender->staged = NULL;
	ipor_vendor_xmit(sender->queue, skb, *ipor_skb_target(skb), more);
}
