// SPDX-License-Identifier: GPL-2.0
/* Counts drops and other events, and reads the queues' traffic. */

#include "queue.h"

/* Users see the names in "ethtool -S", so they never change. */
static const struct {
	const char		*name;
	enum skb_drop_reason	reason;
} ipor_counters[IPOR_NR_COUNTERS] = {
	[IPOR_TX_NO_CARRIER]		= { "tx_drop_no_carrier", SKB_DROP_REASON_DEV_READY },
	[IPOR_TX_BAD_HEADER]		= { "tx_drop_bad_header", SKB_DROP_REASON_DEV_HDR },
	[IPOR_TX_PROTOCOL]		= { "tx_drop_protocol", SKB_DROP_REASON_UNHANDLED_PROTO },
	[IPOR_TX_TOO_BIG]		= { "tx_drop_too_big", SKB_DROP_REASON_PKT_TOO_BIG },
	[IPOR_TX_TABLE_FULL]		= { "tx_drop_table_full",
					    SKB_DROP_REASON_NEIGH_CREATEFAIL },
	[IPOR_TX_HOLD_FULL]		= { "tx_drop_hold_full", SKB_DROP_REASON_NEIGH_QUEUEFULL },
	[IPOR_TX_UNRESOLVED]		= { "tx_drop_unresolved", SKB_DROP_REASON_NEIGH_FAILED },
	[IPOR_TX_BACKLOG_FULL]		= { "tx_drop_backlog_full", SKB_DROP_REASON_FULL_RING },
	[IPOR_TX_NO_MEMORY]		= { "tx_drop_no_memory", SKB_DROP_REASON_NOMEM },
	[IPOR_TX_OFFLOAD]		= { "tx_drop_offload", SKB_DROP_REASON_SKB_GSO_SEG },
	[IPOR_TX_SEND_ERROR]		= { "tx_drop_send_error", SKB_DROP_REASON_DEV_READY },
	[IPOR_RX_SHORT]			= { "rx_drop_short" },
	[IPOR_RX_OVERSIZE]		= { "rx_drop_oversize" },
	[IPOR_RX_BAD_HEADER]		= { "rx_drop_bad_header", SKB_DROP_REASON_DEV_HDR },
	[IPOR_RX_NO_MEMORY]		= { "rx_drop_no_memory" },
	[IPOR_RX_ERROR]			= { "rx_drop_error" },
	[IPOR_RX_FOREIGN]		= { "rx_drop_foreign" },
	[IPOR_RX_XDP_DROP]		= { "rx_drop_xdp" },
	[IPOR_RX_XDP_ERROR]		= { "rx_drop_xdp_error" },
	[IPOR_RX_XDP_LANE]		= { "rx_drop_xdp_lane" },
	[IPOR_RX_XDP_PASS]		= { "rx_xdp_pass" },
	[IPOR_RX_XDP_TX]		= { "rx_xdp_tx" },
	[IPOR_RX_XDP_REDIRECT]		= { "rx_xdp_redirect" },
	[IPOR_RX_MULTICAST]		= { "rx_multicast" },
	[IPOR_JOINS]			= { "joins" },
	[IPOR_JOIN_FAILURES]		= { "join_failures" },
	[IPOR_GROUPS_OVER_LIMIT]	= { "groups_over_limit" },
	[IPOR_PATH_QUERIES]		= { "path_queries" },
	[IPOR_PATH_FAILURES]		= { "path_failures" },
	[IPOR_CONN_REQUESTS]		= { "conn_requests" },
	[IPOR_CONN_OPENED]		= { "conn_opened" },
	[IPOR_CONN_REJECTED]		= { "conn_rejected_by_peer" },
	[IPOR_CONN_FAILED]		= { "conn_failed" },
	[IPOR_CONN_STALLED]		= { "conn_stalled" },
	[IPOR_CONN_IDLE]		= { "conn_closed_idle" },
	[IPOR_CONN_DISPLACED]		= { "conn_displaced" },
	[IPOR_CONN_OVER_LIMIT]		= { "conn_over_limit" },
	[IPOR_CONN_ACCEPTED]		= { "conn_accepted" },
	[IPOR_CONN_REFUSED]		= { "conn_refused" },
	[IPOR_CONN_MALFORMED]		= { "conn_malformed" },
	[IPOR_FAULTS]			= { "faults" },
};

const char *ipor_counter_name(enum ipor_counter counter)
{
	return ipor_counters[counter].name;
}

u64 ipor_link_counter(const struct ipor_link *link, enum ipor_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(link->counters, cpu)[counter]);
	return sum;
}

static void ipor_queue_read_stats(const struct ipor_queue_stats *stats,
				  struct ipor_traffic *traffic)
{
	unsigned int start, i;

	do {
		start = u64_stats_fetch_begin(&stats->sync);
		for (i = 0; i < IPOR_TRANSPORTS; i++)
			traffic->packets[i] = u64_stats_read(&stats->packets[i]);
		traffic->bytes = u64_stats_read(&stats->bytes);
	} while (u64_stats_fetch_retry(&stats->sync, start));
}

void ipor_link_traffic(const struct ipor_link *link, unsigned int queue,
		       struct ipor_traffic *tx, struct ipor_traffic *rx)
{
	ipor_queue_read_stats(&link->queues[queue].tx, tx);
	ipor_queue_read_stats(&link->queues[queue].rx, rx);
}

void ipor_drop(struct ipor_link *link, struct sk_buff *skb,
	       enum ipor_counter counter)
{
	ipor_count(link, counter);
	kfree_skb_reason(skb, ipor_counters[counter].reason);
}

void ipor_drop_all(struct ipor_link *link, struct sk_buff_head *skbs,
		   enum ipor_counter counter)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(skbs)))
		ipor_drop(link, skb, counter);
}
