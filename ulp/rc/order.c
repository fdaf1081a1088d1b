// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each flow in order while it moves between UD and a connection.
 *
 * The receiver empties the two independently, so a flow moves only when its
 * earlier packets have arrived. Most flows come to such a moment by themselves.
 * One that does not is held until they have.
 *
 * The queue's transmit lock guards all of this.
 */

#include <linux/net_tstamp.h>
#include <net/tcp.h>

#include "io/ip.h"
#include "rc/conn.h"
#include "rc/lane.h"

#define IPOR_FLOW_SETS		32
#define IPOR_FLOW_WAYS		4

/*
 * Nothing reports the arrival of a forwarded datagram. It is assumed this long
 * after the adapter has sent it, which covers a moderated interrupt.
 */
#define IPOR_GUARD_US		2000U
/* A flow is held only once it has run this many times as long as a hold. */
#define IPOR_PATIENCE		8
#define IPOR_MIN_POLL_US	50U
#define IPOR_BULK_US		jiffies_to_usecs(IPOR_BULK_TIME)

/* A flow that has sent TCP GSO packets. Times are in microseconds. */
struct ipor_flow {
	u32	hash;
	u32	end;	/* of its last packet, by BQL's count or the lane's */
	u32	sent_at;
	u32	bulk_at;
	u32	since;	/* it has been waiting, or has been patient */
	bool	on_lane;
	bool	queued;		/* its last datagram may not have left */
	bool	waiting;	/* to move */
	bool	held;		/* the backlog has a packet of it */
	bool	stamped;	/* it has asked for hardware timestamps */
};

struct ipor_order {
	struct ipor_conn	*conn;
	struct ipor_backlog	held;
	struct hrtimer		timer;		/* looks at @held again */
	bool			opening;	/* until @earlier has arrived */
	bool			closing;
	bool			crowded;	/* @held is nearly full */
	struct ipor_flow	earlier;	/* all that UD has sent */
	struct ipor_flow	flows[IPOR_FLOW_SETS][IPOR_FLOW_WAYS];
};

static u32 ipor_order_now(void)
{
	return ktime_to_us(ktime_get());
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
	u32 end = flow->end + conn->watchdog.probes;

	/* Each probe since may have gone ahead of the flow's last packet. */
	if (flow->on_lane && !ipor_sq_has_delivered(conn->qp.sq, end))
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

/* Returns the flow's entry. A TCP GSO packet gets one, if one can be spared. */
static struct ipor_flow *ipor_flow_find(struct ipor_conn *conn,
					struct sk_buff *skb)
{
	struct ipor_flow *set, *flow, *spare = NULL;
	u32 hash = skb_get_hash(skb), now;

	set = conn->order->flows[hash % IPOR_FLOW_SETS];
	for (flow = set; flow < set + IPOR_FLOW_WAYS; flow++)
		if (flow->hash == hash)
			return flow;
	if (!ipor_lane_suits(skb))
		return NULL;

	now = ipor_order_now();
	for (flow = set; flow < set + IPOR_FLOW_WAYS; flow++) {
		if (flow->waiting || flow->held ||
		    now - flow->sent_at < IPOR_GUARD_US ||
		    (flow->on_lane && !ipor_flow_has_drained(flow, conn, now)))
			continue;
		if (!spare || now - flow->sent_at > now - spare->sent_at)
			spare = flow;
	}
	if (spare) {
		*spare = (struct ipor_flow) { .hash = hash, .since = now };
		ipor_flow_note_ud(spare, conn, 0, now);
	}
	return spare;
}

/* The socket whose sequence numbers @skb has, even in a tunnel, or NULL */
static const struct tcp_sock *ipor_flow_socket(const struct sk_buff *skb)
{
	const struct sock *sk = ipor_skb_socket(skb);

	if (!sk || skb->ip_summed != CHECKSUM_PARTIAL ||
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

/* Move the flow to its other transport, have it wait for that, or leave it. */
static void ipor_flow_try_move(struct ipor_flow *flow, struct ipor_conn *conn,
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
		flow->on_lane = !flow->on_lane;
		flow->waiting = false;
	} else if (flow->waiting) {
		if (elapsed < 2 * IPOR_GUARD_US + 4 * wait &&
		    !conn->order->crowded)
			return;

		/*
		 * After a loss TCP needs later packets to find out. A forwarded
		 * flow that is too fast to hold gets a shorter guard.
		 */
		flow->on_lane = !tp && !flow->on_lane && !flow->queued;
		flow->waiting = false;
	} else if (flow->on_lane ? flow->stamped :
		   elapsed > IPOR_PATIENCE * wait && (!tp || ack_is_due) &&
		   unacked != INT_MAX) {
		flow->waiting = true;
	} else {
		return;
	}
	flow->since = now;
}

static void ipor_flow_update(struct ipor_flow *flow, struct ipor_conn *conn,
			     const struct sk_buff *skb, u32 now)
{
	bool wants_lane;

	if (skb_is_gso(skb))
		flow->bulk_at = now;
	flow->stamped |= !!(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP);
	wants_lane = now - flow->bulk_at <= IPOR_BULK_US && !flow->stamped;

	if (unlikely(conn->order->closing) && flow->on_lane)
		return;

	/* What a lane in trouble holds is as good as lost. */
	if (unlikely(conn->order->closing || ipor_watchdog_shuns(conn))) {
		flow->on_lane = false;
		wants_lane = false;
	}
	if (likely(flow->on_lane == wants_lane))
		flow->waiting = false;
	else
		ipor_flow_try_move(flow, conn, skb, now);
}

static void ipor_order_poll_in(struct ipor_order *order, u32 usecs)
{
	hrtimer_start(&order->timer, ns_to_ktime((u64)usecs * NSEC_PER_USEC),
		      HRTIMER_MODE_REL_PINNED_SOFT);
}

static enum ipor_rc_verdict ipor_order_hold(struct ipor_conn *conn,
					    struct sk_buff *skb)
{
	struct ipor_order *order = conn->order;

	if (ipor_backlog_is_full(&order->held))
		ipor_drop(conn->rc->ctx, skb, IPOR_STAT_TX_BACKLOG_FULL);
	else
		ipor_backlog_add(&order->held, skb);
	if (order->held.bytes < IPOR_BACKLOG_BYTES / 4 * 3)
		return IPOR_RC_CONSUMED;

	if (order->closing) {
		ipor_throttle_engage(conn->qp.queue);
	} else if (!order->crowded) {
		order->crowded = true;
		ipor_order_poll_in(order, 0);
	}
	return IPOR_RC_CONSUMED;
}

static enum ipor_rc_verdict ipor_order_send_flow(struct ipor_conn *conn,
						 struct ipor_flow *flow,
						 struct sk_buff *skb)
{
	struct ipor_order *order = conn->order;
	u32 now = ipor_order_now();

	if (unlikely(flow->held))
		return ipor_order_hold(conn, skb);

	ipor_flow_update(flow, conn, skb, now);
	if (unlikely(flow->waiting || (order->closing && flow->on_lane))) {
		flow->held = true;
		if (!order->closing && !hrtimer_is_queued(&order->timer))
			ipor_order_poll_in(order, max((now - flow->since) / 4,
						      IPOR_MIN_POLL_US));
		return ipor_order_hold(conn, skb);
	}
	if (!flow->on_lane) {
		ipor_flow_note_ud(flow, conn, skb->len, now);
		return IPOR_RC_USE_UD;
	}

	ipor_flows_mark_on_lane(&conn->rc->flows, skb);
	ipor_conn_send(conn, skb);
	flow->end = ipor_sq_accepted(conn->qp.sq) - conn->watchdog.probes;
	flow->sent_at = now;
	return IPOR_RC_CONSUMED;
}

/* Send @skb by @conn, hold it, or leave it to UD. */
enum ipor_rc_verdict ipor_order_send(struct ipor_conn *conn,
				     struct sk_buff *skb)
{
	const struct sock *sk = ipor_skb_socket(skb);
	struct ipor_order *order = conn->order;
	struct ipor_flow *flow;

	if (!ipor_flows_all_connect(conn->rc)) {
		if (sk && !ipor_sock_is_tcp(sk))
			return IPOR_RC_USE_UD;

		flow = ipor_flow_find(conn, skb);
		return flow ? ipor_order_send_flow(conn, flow, skb) :
			      IPOR_RC_USE_UD;
	}

	if (unlikely(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP) &&
	    ipor_tx_fits(skb, conn->rc->binding->ud_mtu))
		return IPOR_RC_USE_UD;
	if (unlikely(order->opening || order->closing))
		return ipor_order_hold(conn, skb);

	ipor_conn_send(conn, skb);
	return IPOR_RC_CONSUMED;
}

/* Transmit the held packets again. Those that must still wait come back. */
void ipor_order_release(struct ipor_conn *conn)
{
	struct netdev_queue *txq = conn->qp.queue->txq;
	struct ipor_order *order = conn->order;
	u32 count = skb_queue_len(&order->held.skbs), set, way;

	for (set = 0; set < IPOR_FLOW_SETS; set++)
		for (way = 0; way < IPOR_FLOW_WAYS; way++)
			order->flows[set][way].held = false;

	while (count--) {
		/* The stack's watchdog must not see an old timestamp. */
		txq_trans_cond_update(txq);
		netdev_start_xmit(ipor_backlog_take(&order->held), txq->dev,
				  txq, false);
	}
	order->crowded = false;
}

static enum hrtimer_restart ipor_order_poll(struct hrtimer *timer)
{
	struct ipor_order *order = container_of(timer, typeof(*order), timer);
	struct ipor_conn *conn = order->conn;
	struct netdev_queue *txq = conn->qp.queue->txq;

	__netif_tx_lock(txq, smp_processor_id());
	if (order->opening)
		order->opening = !order->crowded &&
				 !ipor_flow_has_drained(&order->earlier, conn,
							ipor_order_now());
	if (order->opening)
		ipor_order_poll_in(order, IPOR_GUARD_US / 4);
	else
		ipor_order_release(conn);
	__netif_tx_unlock(txq);
	return HRTIMER_NORESTART;
}

/* Packets are about to come to @conn, which are later than those sent by UD. */
void ipor_order_open(struct ipor_conn *conn)
{
	struct ipor_order *order = conn->order;

	if (!ipor_flows_all_connect(conn->rc))
		return;

	order->opening = true;
	ipor_flow_note_ud(&order->earlier, conn, 0, ipor_order_now());
	ipor_order_poll_in(order, IPOR_MIN_POLL_US);
}

/* From now on, hold what would take @conn until ipor_order_release(). */
void ipor_order_close(struct ipor_conn *conn)
{
	conn->order->closing = true;
}

int ipor_order_create(struct ipor_conn *conn)
{
	struct ipor_order *order = kzalloc(sizeof(*order), GFP_KERNEL);

	if (!order)
		return -ENOMEM;

	order->conn = conn;
	ipor_backlog_init(&order->held, &conn->rc->io->backlog_bytes);
	hrtimer_setup(&order->timer, ipor_order_poll, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_SOFT);
	conn->order = order;
	return 0;
}

/* Without the lock. No packet comes to @conn any more, and none is held. */
void ipor_order_destroy(struct ipor_conn *conn)
{
	if (conn->order)
		hrtimer_cancel(&conn->order->timer);
	kfree(conn->order);
	conn->order = NULL;
}
