/* SPDX-License-Identifier: GPL-2.0 */
/* Sizes and timers, as pure functions of what a device or a path reports. */
#ifndef _IPOR_CORE_LIMITS_H
#define _IPOR_CORE_LIMITS_H

#include "core/quirks.h"
#include "params.h"

/* The receives on an outbound lane, for credit reports */
#define IPOR_REPORT_DEPTH	4
/* The sends on a connection beyond its depth: a probe, and the drain WR */
#define IPOR_RC_SPARE_SENDS	2

/* What IPoR uses of a device. Depths count work requests. */
struct ipor_limits {
	u32	cq_size;
	u32	max_dests;	/* of the device */
	u32	send_sges;
	u32	ud_send_depth;	/* by default */
	u32	ud_recv_depth;	/* by default */
	u32	ud_max_send_depth;
	u32	ud_max_recv_depth;
	u32	ud_reply_depth;	/* receives on a sending queue pair */
	u32	ud_recv_sges;
	u32	ud_max_buffer;	/* holds any packet that the port takes */
	u32	rc_send_depth;
	u32	rc_recv_depth;	/* of an SRQ, or else of a connection */
	u32	rc_max_recv_depth;	/* of an SRQ with many lanes */
	u32	rc_pages;
	u32	rc_recv_size;
	u32	rc_big_depth;	/* of an SRQ for big messages, or 0 */
	u32	rc_max_conns;	/* of the device, in each direction */
	u32	rc_max_outbound;
	u32	rc_max_inbound;
	bool	srq;
};

int ipor_limits_derive(struct ipor_limits *limits,
		       const struct ib_device_attr *attr, u32 port_mtu,
		       enum ipor_footprint footprint);
u32 ipor_limits_ud_buffer(const struct ipor_limits *limits, u32 group_mtu);
u32 ipor_limits_moderation(const struct ipor_limits *limits, u32 ud_depth);
u32 ipor_limits_rc_cq_room(const struct ipor_limits *limits, bool receives_ud);
int ipor_limits_record_mtu(struct ib_device *ibdev, u32 port, u8 mtu_enum,
			   u32 port_mtu);
u32 ipor_limits_send_mtu(const struct ipor_quirks *quirks, u32 group_mtu);
u8 ipor_limits_ack_timeout(u8 path_timeout, u64 handshake_ns);
unsigned long ipor_limits_stall_time(u8 ack_timeout);

#endif /* _IPOR_CORE_LIMITS_H */
