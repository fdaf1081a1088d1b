// SPDX-License-Identifier: GPL-2.0
/*
 * A packet's way out to a peer that has a connection. If it cannot leave yet,
 * it waits in its flow's backlog, and the flows take turns. The transmit queue
 * never stops for a connection, so a slow peer holds up no other.
 *
 * The queue's transmit lock guards all of this.
 */

#include "io/ip.h"
#include "rc/conn.h"
#include "rc/lane.h"

static __always_inline bool ipor_conn_takes_whole(const void *transport,
						  const struct sk_buff *skb)
{
	const struct ipor_conn *conn = transport;
	const struct ipor_offer *offer = &conn->cm.offer;

	if (unlikely(skb->len - IPOR_HARD_LEN > ipor_lane_max_len(skb, offer)))
		return false;
	return !skb_is_gso(skb) ||
	       (ipor_conn_is_lane(conn) &&
		ipor_lane_carries_gso(skb, offer->features));
}

static bool ipor_conn_takes_checksum(const void *conn,
				     const struct sk_buff *skb)
{
	return ipor_conn_is_lane(conn) && ipor_lane_carries_checksum(skb);
}

static const struct ipor_tx_rules ipor_conn_rules = {
	.takes_whole	= ipor_conn_takes_whole,
	.takes_checksum	= ipor_conn_takes_checksum,
};

/*
 * RC holds a packet until the peer has it. On a long path TCP would count the
 * wire as a queue, which it is only while round trips take far over the least.
 * Any other socket may have further peers to send to.
 */
static bool ipor_conn_should_orphan(const struct ipor_conn *conn,
				    const struct sk_buff *skb)
{
	u32 least = ipor_sq_min_rtt(conn->qp.sq);

	if (!skb->sk)
		return false;
	return !ipor_sock_is_tcp(skb->sk) || conn->watchdog.stuck ||
	       (least > IPOR_LONG_PATH_NS &&
		ipor_sq_max_rtt(conn->qp.sq) / 3 < least);
}

static void ipor_conn_post(struct ipor_conn *conn, struct sk_buff *skb)
{
	/* A GSO packet comes here only if the lane carries it as it is. */
	if (skb->ip_summed == CHECKSUM_PARTIAL && !skb_is_gso(skb) &&
	    !ipor_conn_takes_checksum(conn, skb) && skb_checksum_help(skb))
		goto drop;

	ipor_sent_add(conn->peer->sent, conn->transport, skb);
	if (!ipor_conn_is_lane(conn))
		__skb_pull(skb, IPOR_HARD_LEN - IPOR_ENCAP_LEN);
	else if (ipor_lane_encode(skb))
		goto drop;

	ipor_sq_send(conn->qp.sq, skb, NULL,
		     ipor_conn_should_orphan(conn, skb));
	return;
drop:
	ipor_drop(conn->rc->ctx, skb, IPOR_STAT_TX_OFFLOAD);
}

static atomic_t *ipor_conn_backlog_total(const struct ipor_conn *conn)
{
	return &conn->rc->io->backlog_bytes;
}

/* @conn has room for one message. If @skb makes more, the rest may wait. */
static void ipor_conn_xmit(struct ipor_conn *conn, struct ipor_flow *flow,
			   struct sk_buff *skb)
{
	unsigned int mtu = min(conn->cm.offer.mtu, IPOR_MAX_IP_LEN);
	struct sk_buff *next;

	ipor_bulk_mark_on_lane(&conn->rc->bulk, skb);
	ipor_watchdog_arm(conn);
	if (ipor_rc_takes_all(conn->rc))
		ipor_tx_count_small(&conn->qp.queue->tx, skb);
	skb = ipor_tx_fit(conn->qp.queue, skb, &ipor_conn_rules, conn, mtu,
			  ipor_conn_is_lane(conn) ? mtu : 0);
	skb_list_walk_safe(skb, skb, next) {
		skb_mark_not_on_list(skb);
		ipor_conn_post(conn, skb);
		if (next && !ipor_conn_has_room(conn)) {
			ipor_backlog_requeue(&flow->backlog,
					     ipor_conn_backlog_total(conn),
					     next);
			__set_bit(flow - conn->flows->table,
				  conn->flows->backlogged);
			break;
		}
	}
	flow->end = ipor_sq_posted(conn->qp.sq);
	if (unlikely(!ipor_conn_has_room(conn)))
		ipor_watchdog_note_full(conn);
}

static void ipor_conn_defer(struct ipor_conn *conn, struct ipor_flow *flow,
			    struct sk_buff *skb)
{
	atomic_t *total = ipor_conn_backlog_total(conn);
	bool was_crowded = ipor_flow_is_crowded(conn, flow);

	if (!ipor_backlog_takes(&flow->backlog, skb,
				ipor_conn_backlog_limit(conn))) {
		ipor_drop(conn->rc->ctx, skb, IPOR_STAT_TX_BACKLOG_FULL);
		return;
	}

	if (unlikely(conn->watchdog.stuck))
		skb_orphan(skb);
	ipor_backlog_add(&flow->backlog, total, skb);
	__set_bit(flow - conn->flows->table, conn->flows->backlogged);
	if (!was_crowded && ipor_flow_is_crowded(conn, flow))
		ipor_flows_poll_in(conn->flows, 0);
}

/* Send @skb by @conn, have it wait, or leave it to UD. */
enum ipor_rc_verdict ipor_conn_send(struct ipor_conn *conn, struct sk_buff *skb)
{
	struct ipor_flow *flow = ipor_order_find_flow(conn, skb);
	enum ipor_way way = IPOR_WAY_WAIT;

	if (!flow || unlikely(skb == conn->flows->for_ud))
		return IPOR_RC_USE_UD;

	*ipor_skb_is_late(skb) = ipor_conn_is_retiring(conn);
	if (likely(ipor_backlog_is_empty(&flow->backlog)))
		way = ipor_order_choose(conn, flow, skb);

	if (way == IPOR_WAY_UD)
		return IPOR_RC_USE_UD;
	if (way == IPOR_WAY_CONN)
		ipor_conn_xmit(conn, flow, skb);
	else
		ipor_conn_defer(conn, flow, skb);
	return IPOR_RC_CONSUMED;
}

/* Give a flow that has a backlog its turn. Says whether a packet left. */
static bool ipor_conn_serve_flow(struct ipor_conn *conn, unsigned int index)
{
	struct netdev_queue *txq = conn->qp.queue->txq;
	struct ipor_flows *flows = conn->flows;
	struct ipor_flow *flow = &flows->table[index];
	struct sk_buff *skb = __skb_peek(&flow->backlog.skbs);
	enum ipor_way way = ipor_order_choose(conn, flow, skb);

	if (way == IPOR_WAY_WAIT)
		return false;
	if (way == IPOR_WAY_UD && netif_tx_queue_stopped(txq)) {
		ipor_order_poll_later(flows, IPOR_GUARD_US);
		return false;
	}

	ipor_backlog_take(&flow->backlog, ipor_conn_backlog_total(conn));
	if (ipor_backlog_is_empty(&flow->backlog))
		__clear_bit(index, flows->backlogged);
	flows->next = (index + 1) % IPOR_FLOWS;
	if (way == IPOR_WAY_CONN) {
		ipor_conn_xmit(conn, flow, skb);
		return true;
	}

	/* Only the peer knows the way by UD. */
	flows->for_ud = skb;
	ipor_tx_resend(txq, skb);
	flows->for_ud = NULL;
	return true;
}

/* Outside a batch: send whatever need not wait any longer. */
void ipor_conn_resume(struct ipor_conn *conn)
{
	struct ipor_flows *flows = conn->flows;
	unsigned int first, index;
	bool served;

	ipor_assert_tx_locked(conn->qp.queue);
	if (!ipor_io_is_live(conn->rc->io))
		return;

	do {
		served = false;
		first = flows->next;
		index = first;
		for_each_set_bit_from(index, flows->backlogged, IPOR_FLOWS)
			served |= ipor_conn_serve_flow(conn, index);
		for_each_set_bit(index, flows->backlogged, first)
			served |= ipor_conn_serve_flow(conn, index);
	} while (served);
	ipor_batch_post(conn->qp.queue);
}

static enum hrtimer_restart ipor_conn_poll(struct hrtimer *timer)
{
	struct ipor_conn *conn =
		container_of(timer, struct ipor_flows, timer)->conn;

	__netif_tx_lock(conn->qp.queue->txq, smp_processor_id());
	ipor_conn_resume(conn);
	__netif_tx_unlock(conn->qp.queue->txq);
	return HRTIMER_NORESTART;
}

/* Let the sockets of all that @conn holds go on without it. */
void ipor_conn_orphan(struct ipor_conn *conn)
{
	struct sk_buff *skb;
	unsigned int index;

	ipor_sq_orphan(conn->qp.sq);
	for_each_set_bit(index, conn->flows->backlogged, IPOR_FLOWS)
		skb_queue_walk(&conn->flows->table[index].backlog.skbs, skb)
			skb_orphan(skb);
}

/* Packets no longer come to @conn, so those that wait must find another way. */
void ipor_conn_resend(struct ipor_conn *conn)
{
	atomic_t *total = ipor_conn_backlog_total(conn);
	struct ipor_flows *flows = conn->flows;
	struct ipor_backlog *backlog;
	struct sk_buff *skb;
	unsigned int index;

	for_each_set_bit(index, flows->backlogged, IPOR_FLOWS) {
		backlog = &flows->table[index].backlog;
		while ((skb = ipor_backlog_take(backlog, total)))
			ipor_tx_resend(conn->qp.queue->txq, skb);
	}
	bitmap_zero(flows->backlogged, IPOR_FLOWS);
}

/* Without the lock */
int ipor_conn_create_flows(struct ipor_conn *conn)
{
	struct ipor_flows *flows = kzalloc(sizeof(*flows), GFP_KERNEL);
	unsigned int index;

	if (!flows)
		return -ENOMEM;

	flows->conn = conn;
	hrtimer_setup(&flows->timer, ipor_conn_poll, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_SOFT);
	for (index = 0; index < IPOR_FLOWS; index++)
		ipor_backlog_init(&flows->table[index].backlog);
	conn->flows = flows;
	return 0;
}

/* Without the lock, once neither a packet nor a completion can reach @conn */
void ipor_conn_destroy_flows(struct ipor_conn *conn)
{
	if (conn->flows)
		hrtimer_cancel(&conn->flows->timer);
	kfree(conn->flows);
}
