/* SPDX-License-Identifier: GPL-2.0 */
/* The plain values that several layers pass to each other. */
#ifndef _IPOR_PARAMS_H
#define _IPOR_PARAMS_H

#include <linux/netdevice.h>

#include "compat.h"
#include "uapi/if_ipor.h"
#include "uapi/ipor_genl.h"
#include "wire.h"

/* This bounds the CQs, of about 1 MiB each, that a link can have. */
#define IPOR_MAX_QUEUES	64
/* More would multiply connections and their buffers, for little gain. */
#define IPOR_USUAL_QUEUES	16
#define IPOR_MIN_RING	16

struct ipor_link;
struct ipor_port;

/* What the user asked for. Zeroes select defaults, which ulp/ fills in. */
struct ipor_config {
	char			device[64];
	u32			port_num;
	struct ipor_port	*port;	/* if known, instead of those two */
	struct net_device	*underlay;
	struct ipor_link	*parent;	/* outlives this one */
	bool			dropin;	/* it stands in for ib_ipoib's link */
	enum ipor_datapath	datapath;
	enum ipor_footprint	footprint;
	u16			pkey;
	__be64			guid;	/* at first, instead of the port's */
	struct in6_addr		local;
	struct in6_addr		sa;
	u8			tclass;
	u8			sl;
	unsigned int		tx_queues;
	unsigned int		rx_queues;
};

static inline unsigned int ipor_default_queues(void)
{
	return min(netif_get_num_default_rss_queues(), IPOR_USUAL_QUEUES);
}

struct ipor_coalesce {
	bool	adaptive;
	u16	usecs;
	u16	frames;
};

/* A group or a peer, as uapi/ipor_genl.h describes it */
struct ipor_dest_info {
	struct ipor_addr	addr;
	bool			resolved;
	bool			send_only;
	u32			lid;
	u8			sl;
	u32			rate;
	enum ipor_error		error;
	u32			error_age;
	enum ipor_transport	transport;
	u32			connections;
	u32			path_mtu;
	u32			mtu;
	struct in6_addr		first_ip;
	u32			idle;
	u64			tx_bytes;
	u64			tx_conn_bytes;
	enum ipor_no_lane	no_lane;
};

typedef int ipor_visit_fn(const struct ipor_dest_info *info, void *context);

/* The last group or peer that a walk visited. Zeroes start a walk. */
struct ipor_cursor {
	unsigned long		serial;
	struct ipor_addr	addr;
};

#endif /* _IPOR_PARAMS_H */
