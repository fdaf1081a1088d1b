// SPDX-License-Identifier: GPL-2.0
/*
 * A datagram's way out. It is fitted to UD, gets the offloads that the device
 * lacks, and goes to the datapath. A full ring stops the transmit queue.
 */

#include <net/tcp.h>

#include "io/ip.h"
#include "ud/vendor.h"
#include "ud/verbs.h"

/* The device finds the checksum itself, so only in plain TCP or UDP. */
static __always_inline bool ipor_ud_takes_checksum(const void *transport,
						   const struct sk_buff *skb)
{
	int start = skb_checksum_start_offset(skb) - IPOR_HARD_LEN;
	const struct ipor_ud *ud = transport;
	bool offered;

	if (skb->protocol == htons(ETH_P_IP))
		offered = ud->offloads & NETIF_F_IP_CSUM &&
			  start == sizeof(struct iphdr);
	else
		offered = ud->offloads & NETIF_F_IPV6_CSUM;
	return offered && !skb->encapsulation &&
	       ipor_ip_is_outer_csum(skb, IPOR_HARD_LEN, skb->protocol);
}

static bool ipor_ud_takes_gso(const struct ipor_ud *ud,
			      const struct sk_buff *skb)
{
	int type = skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY;

	return net_gso_ok(ud->offloads & (NETIF_F_TSO | NETIF_F_TSO6), type) &&
	       skb_is_gso_tcp(skb) && skb->ip_summed == CHECKSUM_PARTIAL &&
	       ipor_ud_takes_checksum(ud, skb) &&
	       skb_tcp_all_headers(skb) <= skb_headlen(skb) &&
	       skb->len - IPOR_HARD_LEN <= IPOR_MAX_IP_LEN;
}

static __always_inline bool ipor_ud_takes_whole(const void *transport,
						const struct sk_buff *skb)
{
	const struct ipor_ud *ud = transport;

	return (!skb_is_gso(skb) || ipor_ud_takes_gso(ud, skb)) &&
	       ipor_tx_fits(skb, ud->binding->ud_mtu);
}

static const struct ipor_tx_rules ipor_ud_rules = {
	.takes_whole	= ipor_ud_takes_whole,
	.takes_checksum	= ipor_ud_takes_checksum,
};

static __always_inline bool
ipor_ud_has_room(const struct ipor_ud_sender *sender)
{
	const struct ipor_queue *queue = sender->queue;

	if (!ipor_ud_uses_vendor(sender->ud))
		return !ipor_verbs_sq(sender->ud->verbs, queue)->full;
	return !netif_tx_queue_stopped(queue->txq) ||
	       !ipor_vendor_has_ring(queue);
}

static __always_inline void ipor_ud_xmit(struct ipor_ud_sender *sender,
					 struct sk_buff *skb,
					 const struct ipor_target *to)
{
	struct ipor_sq *sq;

	if (ipor_ud_uses_vendor(sender->ud)) {
		ipor_vendor_send(sender, skb, to);
		return;
	}

	sq = ipor_verbs_sq(sender->ud->verbs, sender->queue);
	ipor_tx_count_small(&sender->queue->tx, skb);
	ipor_sq_send(sq, skb, to, false);
	if (unlikely(sq->full))
		netif_tx_stop_queue(sender->queue->txq);
}

/* Under the transmit lock: send as much of the backlog as the ring takes. */
void ipor_ud_resume(struct ipor_ud *ud, struct ipor_queue *queue)
{
	struct ipor_ud_sender *sender = &ud->senders[queue->index];
	struct ipor_target to;
	struct sk_buff *skb;

	queue->tx.more = false;
	while (!ipor_backlog_is_empty(&sender->backlog)) {
		if (!ipor_ud_has_room(sender)) {
			timer_reduce(&sender->timer, jiffies + 1);
			break;
		}

		skb = ipor_backlog_take(&sender->backlog,
					&ud->io->backlog_bytes);
		to = *ipor_skb_target(skb);
		/* The watchdog must not take a long backlog for a hang. */
		txq_trans_cond_update(queue->txq);
		ipor_ud_xmit(sender, skb, &to);
		ipor_ah_put(to.ah);
	}
	ipor_batch_post(queue);
}

static void ipor_ud_retry(struct timer_list *timer)
{
	struct ipor_ud_sender *sender =
		container_of(timer, typeof(*sender), timer);
	struct ipor_queue *queue = sender->queue;

	__netif_tx_lock(queue->txq, smp_processor_id());
	if (ipor_io_is_live(queue->io))
		ipor_ud_resume(sender->ud, queue);
	__netif_tx_unlock(queue->txq);
}

static void ipor_ud_defer(struct ipor_ud_sender *sender, struct sk_buff *skb,
			  const struct ipor_target *to)
{
	struct ipor_queue *queue = sender->queue;
	atomic_t *total = &queue->io->backlog_bytes;
	int limit = ipor_backlog_limit(total, 1);

	if (!ipor_backlog_takes(&sender->backlog, skb, limit)) {
		ipor_drop(queue->ctx, skb, IPOR_STAT_TX_BACKLOG_FULL);
	} else if (!ipor_ah_tryget(to->ah)) {
		ipor_drop(queue->ctx, skb, IPOR_STAT_TX_UNRESOLVED);
	} else {
		*ipor_skb_target(skb) = *to;
		ipor_backlog_add(&sender->backlog, total, skb);
	}
	ipor_ud_resume(sender->ud, queue);
}

/*
 * Send a packet that starts with the stack's header, or count it as dropped.
 * RCU and the queue's transmit lock are held until after ipor_ud_flush().
 */
void ipor_ud_send(struct ipor_ud *ud, struct ipor_queue *queue,
		  struct sk_buff *skb, struct ipor_ah *ah, u32 qpn)
{
	struct ipor_ud_sender *sender = &ud->senders[queue->index];
	struct ipor_target to = { ah, qpn };
	struct sk_buff *next;

	skb = ipor_tx_fit(queue, skb, &ipor_ud_rules, ud, ud->binding->ud_mtu,
			  ud->offloads & NETIF_F_TSO ? IPOR_MAX_IP_LEN : 0);
	skb_list_walk_safe(skb, skb, next) {
		if (next) {
			skb_mark_not_on_list(skb);
			queue->tx.more = true;
		}
		/* A GSO packet comes here only if UD takes it as it is. */
		if (skb->ip_summed == CHECKSUM_PARTIAL && !skb_is_gso(skb) &&
		    !ipor_ud_takes_checksum(ud, skb) &&
		    skb_checksum_help(skb)) {
			ipor_drop(queue->ctx, skb, IPOR_STAT_TX_OFFLOAD);
			continue;
		}

		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
		if (sender->staged)
			ipor_vendor_flush(sender, true);
		if (likely(ipor_backlog_is_empty(&sender->backlog) &&
			   ipor_ud_has_room(sender)))
			ipor_ud_xmit(sender, skb, &to);
		else
			ipor_ud_defer(sender, skb, &to);
	}
}

/* The link is not live, and every batch has ended. */
void ipor_ud_stop_senders(struct ipor_ud *ud)
{
	struct ipor_ud_sender *sender;
	struct ipor_queue *queue;
	struct sk_buff *skb;

	ipor_for_each_queue(queue, ud->io) {
		sender = &ud->senders[queue->index];
		timer_delete_sync(&sender->timer);
		while ((skb = ipor_backlog_take(&sender->backlog,
						&ud->io->backlog_bytes))) {
			ipor_ah_put(ipor_skb_target(skb)->ah);
			ipor_drop(queue->ctx, skb, IPOR_STAT_TX_SEND_ERROR);
		}
	}
}

int ipor_ud_create_senders(struct ipor_ud *ud)
{
	struct ipor_ud_sender *sender;
	struct ipor_queue *queue;

	ud->senders = kcalloc(ud->io->nr_queues, sizeof(*sender), GFP_KERNEL);
	if (!ud->senders)
		return -ENOMEM;

	ipor_for_each_queue(queue, ud->io) {
		sender = &ud->senders[queue->index];
		sender->ud = ud;
		sender->queue = queue;
		ipor_backlog_init(&sender->backlog);
		timer_setup(&sender->timer, ipor_ud_retry, 0);
	}
	return 0;
}
