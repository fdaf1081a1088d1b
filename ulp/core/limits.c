// SPDX-License-Identifier: GPL-2.0
/* Sizes and timers, as pure functions of what a device or a path reports. */

#include <linux/skbuff.h>

#include "core/limits.h"

/* The most for "ethtool -G". Each CQ keeps room for rings of this size. */
#define IPOR_UD_MAX_DEPTH	2048
/* An outbound connection's requests beside its packets */
#define IPOR_RC_EXTRA_WRS	(IPOR_REPORT_DEPTH + IPOR_RC_SPARE_SENDS)
/* With those, this stays within a power of two, which drivers round up to. */
#define IPOR_RC_SEND_DEPTH	(32 - IPOR_RC_EXTRA_WRS)
/* An SRQ starts with 64 messages, or with 32 big ones. */
#define IPOR_SRQ_BYTES		SZ_4M
#define IPOR_BIG_SRQ_BYTES	SZ_8M
/* It grows by up to this factor, so that many lanes still have buffers. */
#define IPOR_SRQ_GROWTH		6
/* A page, and then 32 KiB each */
#define IPOR_BIG_SGES		(1 + IPOR_BIG_MESSAGE / SZ_32K)
/* 4.096 us * 2^14 is 67 ms. */
#define IPOR_ACK_TIMEOUT	14
/* Without an SRQ each inbound connection has buffers, so both are bounded. */
#define IPOR_CONN_RQ_BYTES	SZ_512K
#define IPOR_MAX_CONNS_NO_SRQ	128
/* The connections that a small link's CQ has room for */
#define IPOR_SMALL_OUTBOUND	4
#define IPOR_SMALL_INBOUND	8

/* The CQ's size bounds every ring, and the number of connections. */
static const struct {
	u32	cq_size;
	u32	ud_send_depth;
	u32	ud_recv_depth;
	u32	ud_reply_depth;
} ipor_footprints[] = {
	/*
	 * The CQ has room for the largest UD rings, and for lanes to and from
	 * 256 peers. A reply ring takes the fragments of the longest datagram.
	 */
	[IPOR_FOOTPRINT_NORMAL]	= { 16320, 256, 512, 64 },
	/*
	 * The receive ring takes two full LSO bursts at an MTU of 2044, and a
	 * reply ring takes TCP's first window.
	 */
	[IPOR_FOOTPRINT_SMALL]	= { 511, 32, 64, 16 },
};

static void ipor_limits_derive_rc(struct ipor_limits *limits,
				  const struct ib_device_attr *attr)
{
	u32 max_sends = attr->max_qp_wr - IPOR_RC_SPARE_SENDS;
	u32 pages = DIV_ROUND_UP(SZ_64K, PAGE_SIZE);
	u32 conns = attr->max_qp / 4;
	u32 depth;

	/* An SRQ is not worth SGE lists that shrink the messages. */
	limits->srq = attr->max_srq > 0 && attr->max_srq_wr >= IPOR_MIN_RING &&
		      attr->max_srq_sge >=
			      min_t(int, pages, attr->max_recv_sge);
	limits->rc_pages = min_t(u32, pages, limits->srq ? attr->max_srq_sge :
							   attr->max_recv_sge);
	limits->rc_recv_size = min_t(u32, limits->rc_pages * PAGE_SIZE, SZ_64K);

	if (limits->srq)
		depth = min_t(u32, IPOR_SRQ_BYTES / limits->rc_recv_size,
			      attr->max_srq_wr);
	else
		depth = clamp_t(u32, IPOR_CONN_RQ_BYTES / limits->rc_recv_size,
				IPOR_MIN_RING, attr->max_qp_wr);
	limits->rc_recv_depth = min(depth, limits->cq_size / 4);

	limits->rc_max_recv_depth = limits->rc_recv_depth;
	depth = min3(IPOR_SRQ_GROWTH * limits->rc_recv_depth,
		     limits->cq_size / 16, (u32)attr->max_srq_wr);
	if (limits->srq && depth > limits->rc_recv_depth)
		limits->rc_max_recv_depth = depth;

	limits->rc_big_depth = 0;
	if (limits->srq && attr->max_srq_sge >= IPOR_BIG_SGES)
		limits->rc_big_depth =
			min_t(u32, limits->rc_recv_depth,
			      IPOR_BIG_SRQ_BYTES / IPOR_BIG_MESSAGE);

	depth = max_t(u32, limits->cq_size / 64, IPOR_MIN_RING);
	limits->rc_send_depth = min3(depth, (u32)IPOR_RC_SEND_DEPTH, max_sends);

	limits->rc_max_conns = conns;
	limits->rc_max_outbound = conns;
	limits->rc_max_inbound = limits->srq ? conns :
				 min_t(u32, conns, IPOR_MAX_CONNS_NO_SRQ);
}

/* The quota is shared fairly, so it must run out before a small CQ does. */
static void ipor_limits_shrink_rc(struct ipor_limits *limits)
{
	limits->rc_max_outbound = IPOR_SMALL_OUTBOUND;
	limits->rc_max_inbound = IPOR_SMALL_INBOUND;
}

int ipor_limits_derive(struct ipor_limits *limits,
		       const struct ib_device_attr *attr, u32 port_mtu,
		       enum ipor_footprint footprint)
{
	u32 depth;

	/* The headers get an SGE of their own, so 4096 bytes fit a page. */
	limits->ud_max_buffer = port_mtu;
	limits->ud_recv_sges = 1 + PFN_UP(port_mtu);
	if (attr->max_recv_sge < (int)limits->ud_recv_sges ||
	    attr->max_send_sge < 1 || attr->max_qp_wr < IPOR_MIN_RING ||
	    attr->max_cqe < 8 * IPOR_MIN_RING)
		return -EOPNOTSUPP;

	/* A buffer that is too short needs one more, for what spills over. */
	if (attr->max_recv_sge > 2)
		limits->ud_recv_sges = max(limits->ud_recv_sges, 3U);

	limits->cq_size = min_t(u32, attr->max_cqe,
				ipor_footprints[footprint].cq_size);
	limits->send_sges = min_t(u32, attr->max_send_sge, MAX_SKB_FRAGS + 1);
	depth = min(attr->max_qp_wr, IPOR_UD_MAX_DEPTH);
	limits->ud_max_send_depth = min(depth, limits->cq_size / 8);
	limits->ud_max_recv_depth = min(depth, limits->cq_size / 4);
	limits->ud_send_depth = min(limits->ud_max_send_depth,
				    ipor_footprints[footprint].ud_send_depth);
	limits->ud_recv_depth = min(limits->ud_max_recv_depth,
				    ipor_footprints[footprint].ud_recv_depth);
	limits->ud_reply_depth =
		min3(limits->ud_recv_depth, limits->cq_size / 16,
		     ipor_footprints[footprint].ud_reply_depth);
	/* The SA and the CM need address handles too. mthca states no limit. */
	limits->max_dests = attr->max_ah / 2 ?: INT_MAX;
	ipor_limits_derive_rc(limits, attr);
	if (footprint == IPOR_FOOTPRINT_SMALL)
		ipor_limits_shrink_rc(limits);
	return 0;
}

/*
 * The size of a UD receive's own buffer. A packet that overruns a receive may
 * fail the queue pair, and any host can send one as long as the port takes. So
 * a buffer fits only the group's MTU if an SGE is left for the rest of such a
 * packet.
 */
u32 ipor_limits_ud_buffer(const struct ipor_limits *limits, u32 group_mtu)
{
	u32 size = group_mtu + IPOR_ENCAP_LEN;

	if (size > limits->ud_max_buffer ||
	    1 + PFN_UP(size) >= limits->ud_recv_sges)
		return limits->ud_max_buffer;
	return size;
}

/* Moderation must hold back too few completions to empty a receive ring. */
u32 ipor_limits_moderation(const struct ipor_limits *limits, u32 ud_depth)
{
	return min(ud_depth, limits->rc_recv_depth) / 2;
}

/*
 * The entries that a CQ has left for connections. UD's rings may grow, and a
 * sending queue pair may still be flushing beside its successor.
 */
u32 ipor_limits_rc_cq_room(const struct ipor_limits *limits, bool receives_ud)
{
	return limits->cq_size -
	       2 * (limits->ud_max_send_depth + limits->ud_reply_depth) -
	       (receives_ud ? limits->ud_max_recv_depth : 0) -
	       (limits->srq ? limits->rc_max_recv_depth : 0);
}

/* The IP MTU of an SA's record, or -EMSGSIZE if the port cannot carry it */
int ipor_limits_record_mtu(struct ib_device *ibdev, u32 port, u8 mtu_enum,
			   u32 port_mtu)
{
	int mtu = rdma_mtu_enum_to_int(ibdev, port, mtu_enum);

	if (mtu < 0 || mtu > port_mtu)
		return -EMSGSIZE;
	return mtu - IPOR_ENCAP_LEN;
}

/* The longest IP packet within @group_mtu that a device sends by UD verbs */
u32 ipor_limits_send_mtu(const struct ipor_quirks *quirks, u32 group_mtu)
{
	if (!quirks->max_ud_send)
		return group_mtu;
	return min(group_mtu, quirks->max_ud_send - IPOR_ENCAP_LEN);
}

/*
 * How long a connection waits to send again, as n in 4.096 us * 2^n. ib_cm
 * derives @path_timeout from the path, and OpenSM's default lifetime makes it
 * over 2 s. @handshake_ns is no shorter than a round trip, or is 0. A ConnectX
 * waits at least 537 ms whatever it is told, which is why lanes have probes.
 */
u8 ipor_limits_ack_timeout(u8 path_timeout, u64 handshake_ns)
{
	u8 timeout = max(fls64(handshake_ns / 4096), IPOR_ACK_TIMEOUT);

	return min(timeout, path_timeout);
}

/*
 * How long a connection may complete nothing: jiffies enough for two
 * retransmissions, but not for all seven.
 */
unsigned long ipor_limits_stall_time(u8 ack_timeout)
{
	u64 ns = 2 * (4096ULL << min_t(u8, ack_timeout, 31));

	return clamp(nsecs_to_jiffies(ns + NSEC_PER_SEC), 3UL * HZ, 30UL * HZ);
}
