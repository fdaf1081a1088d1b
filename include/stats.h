/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics. */
#ifndef _IPOR_STATS_H
#define _IPOR_STATS_H

#include <linux/types.h>

#include "uapi/ipor_genl.h"

/* One direction of one queue. A GSO packet that is sent whole counts once. */
struct ipor_traffic {
	u64 packets[IPOR_TRANSPORTS];
	u64 bytes;
};

static inline u64 ipor_traffic_packets(const struct ipor_traffic *traffic)
{
	return traffic->packets[IPOR_UD] + traffic->packets[IPOR_RC] +
	       traffic->packets[IPOR_LANE];
}

/* Transmit drops, receive drops, then other events */
enum ipor_counter {
	IPOR_TX_NO_CARRIER,
	IPOR_TX_BAD_HEADER,
	IPOR_TX_PROTOCOL,
	IPOR_TX_TOO_BIG,
	IPOR_TX_TABLE_FULL,
	IPOR_TX_HOLD_FULL,
	IPOR_TX_UNRESOLVED,
	IPOR_TX_BACKLOG_FULL,
	IPOR_TX_NO_MEMORY,
	IPOR_TX_OFFLOAD,
	IPOR_TX_SEND_ERROR,

	IPOR_RX_SHORT,
	IPOR_RX_OVERSIZE,
	IPOR_RX_BAD_HEADER,
	IPOR_RX_NO_MEMORY,
	IPOR_RX_ERROR,
	IPOR_RX_FOREIGN,
	IPOR_RX_XDP_DROP,
	IPOR_RX_XDP_ERROR,
	IPOR_RX_XDP_LANE,

	IPOR_RX_XDP_PASS,
	IPOR_RX_XDP_TX,
	IPOR_RX_XDP_REDIRECT,
	IPOR_RX_MULTICAST,
	IPOR_JOINS,
	IPOR_JOIN_FAILURES,
	IPOR_GROUPS_OVER_LIMIT,
	IPOR_PATH_QUERIES,
	IPOR_PATH_FAILURES,
	IPOR_CONN_REQUESTS,
	IPOR_CONN_OPENED,
	IPOR_CONN_REJECTED,
	IPOR_CONN_FAILED,
	IPOR_CONN_STALLED,
	IPOR_CONN_IDLE,
	IPOR_CONN_DISPLACED,
	IPOR_CONN_OVER_LIMIT,
	IPOR_CONN_ACCEPTED,
	IPOR_CONN_REFUSED,
	IPOR_CONN_MALFORMED,
	IPOR_FAULTS,

	IPOR_NR_COUNTERS,
	IPOR_FIRST_RX_DROP = IPOR_RX_SHORT,
};

const char *ipor_counter_name(enum ipor_counter counter);

#endif /* _IPOR_STATS_H */
