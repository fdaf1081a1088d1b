/* SPDX-License-Identifier: GPL-2.0 */
/* Statistics. Users see these names in "ethtool -S", so they never change. */
#ifndef _IPOR_STATS_H
#define _IPOR_STATS_H

#include <linux/types.h>

enum ipor_transport {
	IPOR_UD,
	IPOR_RC,	/* RFC 4755 */
	IPOR_LANE,
	IPOR_TRANSPORTS
};

#define IPOR_TRANSPORT_NAMES { "ud", "rc", "lane" }

/* One direction of one queue. A GSO packet on a lane counts once. */
struct ipor_traffic {
	u64 packets[IPOR_TRANSPORTS];
	u64 bytes;
};

static inline u64 ipor_traffic_packets(const struct ipor_traffic *traffic)
{
	return traffic->packets[IPOR_UD] + traffic->packets[IPOR_RC] +
	       traffic->packets[IPOR_LANE];
}

/* X(identifier, name, drop reason) */
#define IPOR_TX_DROPS(X)						\
	X(TX_NO_CARRIER,	tx_drop_no_carrier,	DEV_READY)	\
	X(TX_BAD_HEADER,	tx_drop_bad_header,	DEV_HDR)	\
	X(TX_PROTOCOL,		tx_drop_protocol,	UNHANDLED_PROTO) \
	X(TX_TOO_BIG,		tx_drop_too_big,	PKT_TOO_BIG)	\
	X(TX_TABLE_FULL,	tx_drop_table_full,	NEIGH_CREATEFAIL) \
	X(TX_HOLD_FULL,		tx_drop_hold_full,	NEIGH_QUEUEFULL) \
	X(TX_UNRESOLVED,	tx_drop_unresolved,	NEIGH_FAILED)	\
	X(TX_BACKLOG_FULL,	tx_drop_backlog_full,	FULL_RING)	\
	X(TX_NO_MEMORY,		tx_drop_no_memory,	NOMEM)		\
	X(TX_OFFLOAD,		tx_drop_offload,	SKB_GSO_SEG)	\
	X(TX_SEND_ERROR,	tx_drop_send_error,	DEV_READY)

#define IPOR_RX_DROPS(X)						\
	X(RX_SHORT,		rx_drop_short,		HDR_TRUNC)	\
	X(RX_OVERSIZE,		rx_drop_oversize,	PKT_TOO_BIG)	\
	X(RX_BAD_HEADER,	rx_drop_bad_header,	DEV_HDR)	\
	X(RX_NO_MEMORY,		rx_drop_no_memory,	NOMEM)		\
	X(RX_ERROR,		rx_drop_error,		DEV_READY)

#define IPOR_EVENTS(X)							\
	X(RX_MULTICAST,		rx_multicast)				\
	X(JOINS,		joins)					\
	X(JOIN_FAILURES,	join_failures)				\
	X(GROUPS_OVER_LIMIT,	groups_over_limit)			\
	X(PATH_QUERIES,		path_queries)				\
	X(PATH_FAILURES,	path_failures)				\
	X(CONN_REQUESTS,	conn_requests)				\
	X(CONN_OPENED,		conn_opened)				\
	X(CONN_REJECTED,	conn_rejected_by_peer)			\
	X(CONN_FAILED,		conn_failed)				\
	X(CONN_STALLED,		conn_stalled)				\
	X(CONN_IDLE,		conn_closed_idle)			\
	X(CONN_OVER_LIMIT,	conn_over_limit)			\
	X(CONN_ACCEPTED,	conn_accepted)				\
	X(CONN_REFUSED,		conn_refused)				\
	X(CONN_MALFORMED,	conn_malformed)				\
	X(FAULTS,		faults)

#define IPOR_COUNTERS(X) IPOR_TX_DROPS(X) IPOR_RX_DROPS(X) IPOR_EVENTS(X)

#define IPOR_COUNTER_ID(id, ...) IPOR_##id,
enum ipor_counter {
	IPOR_COUNTERS(IPOR_COUNTER_ID)
	IPOR_NR_COUNTERS,

	IPOR_FIRST_RX_DROP = IPOR_RX_SHORT,
	IPOR_FIRST_EVENT = IPOR_RX_MULTICAST,
};

#endif /* _IPOR_STATS_H */
