// SPDX-License-Identifier: GPL-2.0
/* Names a link's counters, and counts its drops. */

#include "core/ctx.h"

/* Users see the names in "ethtool -S", so they never change. */
static const struct {
	const char	*name;
	unsigned int	reason;
} ipor_stats[IPOR_NR_STATS] = {
	[IPOR_STAT_TX_NO_CARRIER] = {
		"tx_drop_no_carrier", SKB_DROP_REASON_DEV_READY
	},
	[IPOR_STAT_TX_BAD_HEADER] = {
		"tx_drop_bad_header", SKB_DROP_REASON_DEV_HDR
	},
	[IPOR_STAT_TX_PROTOCOL] = {
		"tx_drop_protocol", SKB_DROP_REASON_UNHANDLED_PROTO
	},
	[IPOR_STAT_TX_TOO_BIG] = {
		"tx_drop_too_big", SKB_DROP_REASON_PKT_TOO_BIG
	},
	[IPOR_STAT_TX_TABLE_FULL] = {
		"tx_drop_table_full", SKB_DROP_REASON_NEIGH_CREATEFAIL
	},
	[IPOR_STAT_TX_HOLD_FULL] = {
		"tx_drop_hold_full", SKB_DROP_REASON_NEIGH_QUEUEFULL
	},
	[IPOR_STAT_TX_UNRESOLVED] = {
		"tx_drop_unresolved", SKB_DROP_REASON_NEIGH_FAILED
	},
	[IPOR_STAT_TX_BACKLOG_FULL] = {
		"tx_drop_backlog_full", SKB_DROP_REASON_FULL_RING
	},
	[IPOR_STAT_TX_NO_MEMORY] = {
		"tx_drop_no_memory", SKB_DROP_REASON_NOMEM
	},
	[IPOR_STAT_TX_OFFLOAD] = {
		"tx_drop_offload", SKB_DROP_REASON_SKB_GSO_SEG
	},
	[IPOR_STAT_TX_SEND_ERROR] = {
		"tx_drop_send_error", SKB_DROP_REASON_DEV_READY
	},
	[IPOR_STAT_RX_SHORT] = { "rx_drop_short" },
	[IPOR_STAT_RX_OVERSIZE] = { "rx_drop_oversize" },
	[IPOR_STAT_RX_BAD_HEADER] = {
		"rx_drop_bad_header", SKB_DROP_REASON_DEV_HDR
	},
	[IPOR_STAT_RX_PROTOCOL] = {
		"rx_drop_protocol", SKB_DROP_REASON_UNHANDLED_PROTO
	},
	[IPOR_STAT_RX_NO_MEMORY] = { "rx_drop_no_memory" },
	[IPOR_STAT_RX_ERROR] = { "rx_drop_error" },
	[IPOR_STAT_RX_FOREIGN] = { "rx_drop_foreign" },
	[IPOR_STAT_RX_XDP_DROP] = { "rx_drop_xdp" },
	[IPOR_STAT_RX_XDP_ERROR] = { "rx_drop_xdp_error" },
	[IPOR_STAT_RX_XDP_LANE] = { "rx_drop_xdp_lane" },
	[IPOR_STAT_RX_XDP_PASS] = { "rx_xdp_pass" },
	[IPOR_STAT_RX_XDP_TX] = { "rx_xdp_tx" },
	[IPOR_STAT_RX_XDP_REDIRECT] = { "rx_xdp_redirect" },
	[IPOR_STAT_RX_XDP_GENERIC] = { "rx_xdp_generic" },
	[IPOR_STAT_RX_MULTICAST] = { "rx_multicast" },
	[IPOR_STAT_RX_LANE_SEGMENTED] = { "rx_lane_segmented" },
	[IPOR_STAT_RX_NO_LARGE_PAGE] = { "rx_no_large_page" },
	[IPOR_STAT_JOINS] = { "joins" },
	[IPOR_STAT_JOIN_FAILURES] = { "join_failures" },
	[IPOR_STAT_GROUPS_OVER_LIMIT] = { "groups_over_limit" },
	[IPOR_STAT_PATH_QUERIES] = { "path_queries" },
	[IPOR_STAT_PATH_FAILURES] = { "path_failures" },
	[IPOR_STAT_CONN_REQUESTS] = { "conn_requests" },
	[IPOR_STAT_CONN_OPENED] = { "conn_opened" },
	[IPOR_STAT_CONN_REJECTED] = { "conn_rejected_by_peer" },
	[IPOR_STAT_CONN_FAILED] = { "conn_failed" },
	[IPOR_STAT_CONN_PROBES] = { "conn_probes" },
	[IPOR_STAT_CONN_BYPASSED] = { "conn_bypassed" },
	[IPOR_STAT_CONN_STALLED] = { "conn_stalled" },
	[IPOR_STAT_CONN_OVERRUN] = { "conn_overrun" },
	[IPOR_STAT_CONN_OUTGROWN] = { "conn_outgrown" },
	[IPOR_STAT_CONN_IDLE] = { "conn_closed_idle" },
	[IPOR_STAT_CONN_DISPLACED] = { "conn_displaced" },
	[IPOR_STAT_CONN_OVER_LIMIT] = { "conn_over_limit" },
	[IPOR_STAT_CONN_ACCEPTED] = { "conn_accepted" },
	[IPOR_STAT_CONN_REFUSED] = { "conn_refused" },
	[IPOR_STAT_CONN_MALFORMED] = { "conn_malformed" },
	[IPOR_STAT_FAULTS] = { "faults" },
};

const char *ipor_stat_name(enum ipor_stat stat)
{
	return ipor_stats[stat].name;
}

u64 ipor_stat_read(const struct ipor_ctx *ctx, enum ipor_stat stat)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(ctx->counters, cpu)->count[stat]);
	return sum;
}

/* Count a packet as dropped, and free it with that counter's reason. */
void ipor_drop(struct ipor_ctx *ctx, struct sk_buff *skb, enum ipor_stat stat)
{
	ipor_count(ctx, stat);
	kfree_skb_reason(skb, ipor_stats[stat].reason ?:
			      SKB_DROP_REASON_NOT_SPECIFIED);
}

/* Nothing else may use @skbs meanwhile. */
void ipor_drop_all(struct ipor_ctx *ctx, struct sk_buff_head *skbs,
		   enum ipor_stat stat)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(skbs)))
		ipor_drop(ctx, skb, stat);
}
