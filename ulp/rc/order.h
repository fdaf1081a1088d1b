/* SPDX-License-Identifier: GPL-2.0 */
/* The flows of an outbound connection. The transmit lock guards them. */
#ifndef _IPOR_RC_ORDER_H
#define _IPOR_RC_ORDER_H

#include "io/backlog.h"

#define IPOR_FLOWS	128
#define IPOR_FLOW_WAYS	4

struct ipor_conn;

/**
 * struct ipor_flow - a flow that has sent TCP GSO packets; times are in us
 * @backlog: its packets that wait, for room or for the flow to move
 * @hash: of its packets
 * @end: of its last packet, by BQL's count or the lane's
 * @sent_at: when it sent that packet
 * @bulk_at: when it last had a GSO packet
 * @since: when it began to wait, or to be patient
 * @on_lane: its packets take the connection
 * @queued: its last datagram may not have left the adapter
 * @waiting: it sends nothing until it can move
 * @stamped: it has asked for hardware timestamps, which only UD gives
 *
 * Where every packet takes the connection, flows share these by their hash, and
 * use only @backlog.
 */
struct ipor_flow {
	struct ipor_backlog	backlog;
	u32			hash;
	u32			end;
	u32			sent_at;
	u32			bulk_at;
	u32			since;
	bool			on_lane;
	bool			queued;
	bool			waiting;
	bool			stamped;
};

/**
 * struct ipor_flows - a connection's flows
 * @conn: the connection
 * @timer: looks at the flows that wait to move
 * @backlogged: the entries of @table that have packets
 * @next: the entry whose turn it is
 * @for_ud: a packet that is being sent again from the top, to go by UD
 * @opening: every packet is to take @conn, but @earlier has not yet arrived
 * @earlier: all that UD had sent when @conn opened
 * @table: in sets of %IPOR_FLOW_WAYS
 */
struct ipor_flows {
	struct ipor_conn	*conn;
	struct hrtimer		timer;
	DECLARE_BITMAP(backlogged, IPOR_FLOWS);
	unsigned int		next;
	const struct sk_buff	*for_ud;
	bool			opening;
	struct ipor_flow	earlier;
	struct ipor_flow	table[IPOR_FLOWS];
};

/* What becomes of a flow's next packet */
enum ipor_way {
	IPOR_WAY_UD,
	IPOR_WAY_CONN,
	IPOR_WAY_WAIT,
};

void ipor_order_open(struct ipor_conn *conn);
struct ipor_flow *ipor_order_find_flow(struct ipor_conn *conn,
				       struct sk_buff *skb);
bool ipor_flow_is_crowded(const struct ipor_conn *conn,
			  const struct ipor_flow *flow);
void ipor_order_poll_later(struct ipor_flows *flows, u32 waited);
enum ipor_way ipor_order_choose(struct ipor_conn *conn, struct ipor_flow *flow,
				const struct sk_buff *skb);

/* The connection was retiring when @skb came, and so will not take it. */
static inline bool *ipor_skb_is_late(const struct sk_buff *skb)
{
	return (bool *)skb->cb;
}

static inline void ipor_flows_poll_in(struct ipor_flows *flows, u32 usecs)
{
	hrtimer_start(&flows->timer, ns_to_ktime((u64)usecs * NSEC_PER_USEC),
		      HRTIMER_MODE_REL_PINNED_SOFT);
}

#endif /* _IPOR_RC_ORDER_H */
