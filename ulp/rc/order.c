// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each flow in order while it moves between UD and a connection.
 *
 * The receiver empties the two independently, so a flow moves only when its
 * earlier packets have arrived. Most flows come to such a moment by themselves.
 * One that does not waits until they have.
 *
 * The queue's transmit lock guards all of this.
 */

#include <linux/net_tstamp.h>
#include <net/tcp.h>

#include "io/ip.h"
#include "rc/conn.h"
#include "rc/lane.h"

#define IPOR_BULK_US	jiffies_to_usecs(IPOR_BULK_TIME)

static u32 ipor_order_now(void)
{
	return ktime_to_us(ktime_get());
}

/* Is its backlog so nearly full that the flow must stop waiting to move? */
bool ipor_flow_is_crowded(const struct ipor_conn *conn,
			  const struct ipor_flow *flow)
{
	return flow->backlog.bytes >= ipor_conn_backlog_limit(conn) / 4 * 3;
}

/* @len bytes of the flow are about to go by UD. */
static void ipor_flow_note_ud(struct ipor_flow *flow,
			      const struct ipor_conn *conn, u32 len, u32 now)
{
	flow->end = conn->qp.queue->txq->dql.num_queued + len;
	flow->queued = true;
	flow->sent_at = now;
}

/* Have the flow's packets arrived, as far as the link can tell? */
static bool ipor_flow_has_drained(struct ipor_flow *flow,
				  const struct ipor_conn *conn, u32 now)
{
	const struct netdev_queue *txq = conn->qp.queue->txq;
	u32 completed = READ_ONCE(txq->dql.num_completed);

	if (flow->on_lane && !ipor_credits_delivered(&conn->credits, flow->end))
		return now - flow->sent_at > IPOR_BULK_US;

	if (!flow->on_lane && flow->queued) {
		if (netif_tx_queue_stopped(txq) ||
		    (completed != txq->dql.num_queued &&
		     (s32)(completed - flow->end) < 0))
			return false;

		/* It may have left only now, unless the pause was long. */
		flow->queued = false;
		if (now - flow->sent_at < IPOR_PATIENCE * IPOR_GUARD_US)
			flow->sent_at = now;
	}
	return now - flow->sent_at >= IPOR_GUARD_US;
}

/* Give a TCP GSO packet's flow an entry of @set, if one can be spared. */
static struct ipor_flow *ipor_flow_add(struct ipor_conn *conn,
				       struct ipor_flow *set, u32 hash)
{
	struct ipor_flow *flow, *spare = NULL;
	u32 now = ipor_order_now();

	for (flow = set; flow < set + IPOR_FLOW_WAYS; flow++) {
		if (flow->waiting || !ipor_backlog_is_empty(&flow->backlog) ||
		    now - flow->sent_at < IPOR_GUARD_US ||
		    (flow->on_lane && !ipor_flow_has_drained(flow, conn, now)))
			continue;
		if (!spare || now - flow->sent_at > now - spare->sent_at)
			spare = flow;
	}
	if (spare) {
		*spare = (struct ipor_flow) { .hash = hash, .since = now };
		ipor_backlog_init(&spare->backlog);
		ipor_flow_note_ud(spare, conn, 0, now);
	}
	return spare;
}

/* Returns the entry for the flow of @skb, or NULL if that stays on UD. */
struct ipor_flow *ipor_order_find_flow(struct ipor_conn *conn,
				       struct sk_buff *skb)
{
	u32 hash = skb_get_hash(skb);
	struct ipor_flow *set, *flow;

	set = &conn->flows->table[round_down(hash % IPOR_FLOWS,
					     IPOR_FLOW_WAYS)];
	for (flow = set; flow < set + IPOR_FLOW_WAYS; flow++)
		if (flow->hash == hash)
			return flow;
	if (ipor_rc_takes_all(conn->rc))
		return &conn->flows->table[hash % IPOR_FLOWS];
	return ipor_lane_suits(skb) ? ipor_flow_add(conn, set, hash) : NULL;
}

/* The socket whose sequence numbers @skb has, even in a tunnel, or NULL */
static const struct tcp_sock *ipor_flow_socket(const struct sk_buff *skb)
{
	const struct sock *sk = ipor_skb_socket(skb);

	if (!sk || !ipor_sock_is_tcp(sk) ||
	    skb->ip_summed != CHECKSUM_PARTIAL ||
	    skb_checksum_start_offset(skb) + sizeof(struct tcphdr) >
		    skb_headlen(skb))
		return NULL;
	return tcp_sk(sk);
}

/* The unacknowledged bytes before @skb, read without the socket's lock */
static int ipor_flow_unacked(const struct tcp_sock *tp,
			     const struct sk_buff *skb)
{
	const struct tcphdr *tcp = (void *)skb_checksum_start(skb);

	/* A retransmission has later packets under way. */
	if (data_race(tp->inet_conn.icsk_ca_state != TCP_CA_Open))
		return INT_MAX;
	return ntohl(tcp->seq) - READ_ONCE(tp->snd_una);
}

/* Move a flow from UD to the lane, have it wait for that, or leave it. */
static void ipor_flow_try_lane(struct ipor_flow *flow, struct ipor_conn *conn,
			       const struct sk_buff *skb, u32 now)
{
	const struct tcp_sock *tp = ipor_flow_socket(skb);
	u32 wait = tp ? READ_ONCE(tp->srtt_us) >> 3 : IPOR_GUARD_US;
	int unacked = tp ? ipor_flow_unacked(tp, skb) : 0;
	/* The peer may delay its ACK for a single segment. */
	bool ack_is_due = tp && unacked > (int)READ_ONCE(tp->mss_cache);
	u32 elapsed = now - flow->since;

	if ((tp && unacked <= 0) ||
	    (!ack_is_due && ipor_flow_has_drained(flow, conn, now))) {
		flow->on_lane = true;
		flow->waiting = false;
	} else if (flow->waiting) {
		if (elapsed < 2 * IPOR_GUARD_US + 4 * wait &&
		    !ipor_flow_is_crowded(conn, flow))
			return;

		/*
		 * After a loss TCP needs later packets to find out. A forwarded
		 * flow that is too fast to hold gets a shorter guard.
		 */
		flow->on_lane = !tp && !flow->queued;
		flow->waiting = false;
	} else if (elapsed > IPOR_PATIENCE * wait && (!tp || ack_is_due) &&
		   unacked != INT_MAX) {
		flow->waiting = true;
	} else {
		return;
	}
	flow->since = now;
}

/* Move a flow back to UD if that is safe. One that @must go waits for it. */
static void ipor_flow_try_ud(struct ipor_flow *flow, struct ipor_conn *conn,
			     const struct sk_buff *skb, bool must, u32 now)
{
	const struct tcp_sock *tp = ipor_flow_socket(skb);

	if (!flow->waiting)
		flow->since = now;
	flow->on_lane = !(tp && ipor_flow_unacked(tp, skb) <= 0) &&
			!ipor_flow_has_drained(flow, conn, now);
	flow->waiting = flow->on_lane && must;

	/* The receiver reports a lane's last few messages only if asked. */
	if (flow->waiting && !ipor_credits_delivered(&conn->credits, flow->end))
		ipor_watchdog_probe(conn);
}

/* Have ipor_conn_resume() run again, for a flow that has @waited so many us. */
void ipor_order_poll_later(struct ipor_flows *flows, u32 waited)
{
	if (!hrtimer_is_queued(&flows->timer))
		ipor_flows_poll_in(flows, max(waited / 4, IPOR_MIN_POLL_US));
}

static enum ipor_way ipor_order_choose_bulk(struct ipor_conn *conn,
					    struct ipor_flow *flow,
					    const struct sk_buff *skb)
{
	u32 now = ipor_order_now();
	bool must_leave, wants_lane;

	/* What a stuck lane holds is as good as lost. */
	if (unlikely(conn->watchdog.stuck))
		flow->on_lane = false;
	if (skb_is_gso(skb))
		flow->bulk_at = now;
	flow->stamped |= !!(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP);
	must_leave = flow->stamped || ipor_conn_is_retiring(conn) ||
		     ipor_watchdog_shuns(conn);
	wants_lane = now - flow->bulk_at <= IPOR_BULK_US && !must_leave;

	if (likely(flow->on_lane == wants_lane))
		flow->waiting = false;
	else if (wants_lane)
		ipor_flow_try_lane(flow, conn, skb, now);
	else
		ipor_flow_try_ud(flow, conn, skb, must_leave, now);

	if (unlikely(flow->waiting)) {
		ipor_order_poll_later(conn->flows, now - flow->since);
		return IPOR_WAY_WAIT;
	}
	if (!flow->on_lane) {
		ipor_flow_note_ud(flow, conn, skb->len, now);
		return IPOR_WAY_UD;
	}
	if (unlikely(!ipor_conn_has_room(conn)))
		return IPOR_WAY_WAIT;

	flow->sent_at = now;
	return IPOR_WAY_CONN;
}

/* All flows move together, when the connection opens and when it has closed. */
static enum ipor_way ipor_order_choose_all(struct ipor_conn *conn,
					   const struct ipor_flow *flow,
					   const struct sk_buff *skb)
{
	struct ipor_flows *flows = conn->flows;

	if (unlikely(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP) &&
	    ipor_tx_fits(skb, conn->rc->binding->ud_mtu))
		return IPOR_WAY_UD;

	if (unlikely(flows->opening) && !ipor_flow_is_crowded(conn, flow) &&
	    !ipor_flow_has_drained(&flows->earlier, conn, ipor_order_now())) {
		ipor_order_poll_later(flows, IPOR_GUARD_US);
		return IPOR_WAY_WAIT;
	}
	flows->opening = false;

	if (unlikely(*ipor_skb_is_late(skb) || !ipor_conn_has_room(conn)))
		return IPOR_WAY_WAIT;
	return IPOR_WAY_CONN;
}

/*
 * @skb is the flow's earliest packet, and the caller must send it the way that
 * this returns. Whatever ends a wait then calls ipor_conn_resume().
 */
enum ipor_way ipor_order_choose(struct ipor_conn *conn, struct ipor_flow *flow,
				const struct sk_buff *skb)
{
	/* A packet in another flow's entry came before the mode changed. */
	if (ipor_rc_takes_all(conn->rc) || unlikely(skb->hash != flow->hash))
		return ipor_order_choose_all(conn, flow, skb);
	return ipor_order_choose_bulk(conn, flow, skb);
}

/* Packets are about to come to @conn, which are later than those sent by UD. */
void ipor_order_open(struct ipor_conn *conn)
{
	conn->flows->opening = ipor_rc_takes_all(conn->rc);
	ipor_flow_note_ud(&conn->flows->earlier, conn, 0, ipor_order_now());
}
