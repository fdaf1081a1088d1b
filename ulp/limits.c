// SPDX-License-Identifier: GPL-2.0
/* Sizes and timers, as pure functions of what the device and the path report. */

#include <linux/skbuff.h>

#include "limits.h"
#include "link.h"

/* Room for the largest UD rings, and for connections to and from 256 peers */
#define IPOR_CQ_SIZE		16320
#define IPOR_UD_MAX_DEPTH	2048
#define IPOR_UD_SEND_DEPTH	256
#define IPOR_UD_RECV_DEPTH	min_t(u32, 512, SZ_8M / PAGE_SIZE)	/* a page each */
#define IPOR_MAX_PEERS		65536
/* 2 MiB in flight. With the marker, a power of two, as drivers round up to. */
#define IPOR_RC_SEND_DEPTH	31
#define IPOR_SRQ_BYTES		SZ_4M
#define IPOR_CONN_RQ_BYTES	SZ_512K
#define IPOR_MAX_CONNS_NO_SRQ	128

static void ipor_limits_derive_rc(struct ipor_limits *limits,
				  const struct ib_device_attr *attr)
{
	u32 pages = DIV_ROUND_UP(SZ_64K, PAGE_SIZE);
	u32 conns = attr->max_qp / 4;
	u32 depth;

	/* Sharing buffers is not worth smaller messages. */
	limits->srq = attr->max_srq > 0 && attr->max_srq_wr >= IPOR_MIN_RING &&
		      attr->max_srq_sge >= min_t(int, pages, attr->max_recv_sge);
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

	/* One more request marks the end of a closing connection's work. */
	depth = max_t(u32, limits->cq_size / 64, IPOR_MIN_RING);
	limits->rc_send_depth = min3(depth, (u32)IPOR_RC_SEND_DEPTH,
				     (u32)attr->max_qp_wr - 1);

	limits->rc_max_conns = conns;
	limits->rc_max_inbound = limits->srq ? conns :
				 min_t(u32, conns, IPOR_MAX_CONNS_NO_SRQ);
}

int ipor_limits_derive(struct ipor_limits *limits,
		       const struct ib_device_attr *attr, u32 port_mtu)
{
	u32 depth;

	/* The first SGE of a UD receive takes the headers, so 4096 fits a page. */
	limits->ud_pages = DIV_ROUND_UP(port_mtu - IPOR_ENCAP_LEN, PAGE_SIZE);
	if (attr->max_recv_sge <= (int)limits->ud_pages || attr->max_send_sge < 1 ||
	    attr->max_qp_wr < IPOR_MIN_RING || attr->max_cqe < 8 * IPOR_MIN_RING)
		return -EOPNOTSUPP;

	limits->cq_size = min(attr->max_cqe, IPOR_CQ_SIZE);
	limits->send_sges = min_t(u32, attr->max_send_sge, MAX_SKB_FRAGS + 1);
	depth = min(attr->max_qp_wr, IPOR_UD_MAX_DEPTH);
	limits->ud_max_send_depth = min(depth, limits->cq_size / 8);
	limits->ud_max_recv_depth = min(depth, limits->cq_size / 4);
	limits->ud_send_depth = min_t(u32, limits->ud_max_send_depth, IPOR_UD_SEND_DEPTH);
	limits->ud_recv_depth = min_t(u32, limits->ud_max_recv_depth, IPOR_UD_RECV_DEPTH);
	/* The SA and the CM need address handles too. mthca states no limit. */
	limits->max_dests = attr->max_ah / 2 ?: INT_MAX;
	limits->max_peers = min_t(u32, limits->max_dests, IPOR_MAX_PEERS);
	ipor_limits_derive_rc(limits, attr);
	return 0;
}

/* The most completions to hold back: well short of emptying a receive ring */
u32 ipor_limits_moderation(const struct ipor_limits *limits)
{
	return min(limits->ud_recv_depth, limits->rc_recv_depth) / 2;
}

/* The IP MTU that a record stands for, if a port of @port_mtu can carry it. */
int ipor_limits_record_mtu(struct ib_device *ibdev, u32 port, u8 mtu_enum,
			   u32 port_mtu)
{
	int mtu = rdma_mtu_enum_to_int(ibdev, port, mtu_enum);

	if (mtu < 0 || mtu > port_mtu)
		return -EMSGSIZE;
	return mtu - IPOR_ENCAP_LEN;
}

/* hfi1 receives a group's 10240 bytes, but refuses to send more than 8192. */
u32 ipor_limits_send_mtu(const struct ib_device *ibdev, u32 group_mtu)
{
	if (ibdev->ops.driver_id == RDMA_DRIVER_HFI1)
		return min_t(u32, group_mtu, SZ_8K - IPOR_ENCAP_LEN);
	return group_mtu;
}

/*
 * How long a connection may complete nothing before UD takes over: long enough
 * for two retransmissions after 4.096 us * 2^@ack_timeout, not for all seven.
 */
unsigned long ipor_limits_stall_time(u8 ack_timeout)
{
	u64 ns = 2 * (4096ULL << min_t(u8, ack_timeout, 31));

	return clamp(nsecs_to_jiffies(ns + NSEC_PER_SEC), 3UL * HZ, 30UL * HZ);
}
