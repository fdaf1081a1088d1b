/* SPDX-License-Identifier: GPL-2.0 */
/* The whole interface between net/, which faces the stack, and ulp/. */
#ifndef _IPOR_LINK_H
#define _IPOR_LINK_H

#include <linux/netdevice.h>
#include <net/netlink.h>

#include "stats.h"
#include "uapi/if_ipor.h"
#include "wire.h"

#define IPOR_MAX_QUEUES	64
#define IPOR_MIN_RING	16

struct ipor_device;
struct ipor_link;
struct ipor_recv_slot;
struct ipor_xdp;

/* What the user asked for. Zeroes select the defaults. */
struct ipor_config {
	char			device[64];
	struct ipor_device	*known_device;	/* from ulp/, instead of a name */
	struct net_device	*underlay;
	u32			port;
	u16			pkey;
	struct in6_addr		local;
	struct in6_addr		sa;
	unsigned int		tx_queues;
	unsigned int		rx_queues;
};

/* What the port can do. MTUs count the IP packet only. */
struct ipor_caps {
	struct device	*adapter;
	u32		port;
	unsigned int	datagram_mtu;
	unsigned int	connected_mtu;
	unsigned int	gso_size;
	bool		rx_checksum;
};

struct ipor_sizes {
	u32	tx;
	u32	rx;
};

struct ipor_coalesce {
	bool	adaptive;
	u16	usecs;
	u16	frames;
};

struct ipor_status {
	struct ipor_config	config;	/* with the defaults filled in */
	enum ipor_mode		mode;
	enum ipor_state		state;
	u16			sa_status;
	u32			speed;	/* Mbit/s, or 0 */
	bool			umcast;
};

/* A group or a peer, as uapi/ipor_genl.h describes it */
struct ipor_dest_info {
	struct ipor_addr	addr;
	bool			resolved;
	bool			send_only;
	u32			lid;
	enum ipor_error		error;
	u32			error_age;
	enum ipor_transport	transport;
	u32			connections;
	u32			path_mtu;
	u32			mtu;
};

/* The last group or peer that a walk visited. Zeroes start one. */
struct ipor_cursor {
	unsigned long		serial;
	struct ipor_addr	addr;
};

/* A received IP packet, still in the device's buffer */
struct ipor_frame {
	struct ipor_recv_slot	*slot;
	u32			offset;
	u32			len;
	__be16			proto;
};

/* Offered by ulp/ */

int ipor_ulp_init(void);
void ipor_ulp_exit(void);

/*
 * Under RTNL, create a link for a netdev that is not yet registered, then
 * either discard it or, once the netdev is registered, publish it. Destroying
 * a published link waits for its worker, so the caller must not hold RTNL.
 */
struct ipor_link *ipor_link_create(struct net_device *dev,
				   const struct ipor_config *config,
				   struct ipor_caps *caps,
				   struct netlink_ext_ack *extack);
void ipor_link_discard(struct ipor_link *link);
void ipor_link_publish(struct ipor_link *link);
void ipor_link_destroy(struct ipor_link *link);

/* Under RTNL. None of these waits for the worker. */
void ipor_link_up(struct ipor_link *link);
void ipor_link_down(struct ipor_link *link);
void ipor_link_set_mode(struct ipor_link *link, enum ipor_mode mode);
struct ipor_xdp *ipor_link_swap_xdp(struct ipor_link *link, struct ipor_xdp *xdp);
void ipor_link_firmware(const struct ipor_link *link, char *version);
void ipor_link_get_rings(const struct ipor_link *link, struct ipor_sizes *now,
			 struct ipor_sizes *most);
int ipor_link_set_rings(struct ipor_link *link, const struct ipor_sizes *sizes);
void ipor_link_get_channels(const struct ipor_link *link, struct ipor_sizes *now,
			    struct ipor_sizes *most);
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count);
int ipor_link_get_coalesce(const struct ipor_link *link, struct ipor_coalesce *coalesce);
int ipor_link_set_coalesce(struct ipor_link *link, const struct ipor_coalesce *coalesce);

/* Any context */
enum ipor_mode ipor_link_mode(const struct ipor_link *link);
struct net_device *ipor_link_underlay(const struct ipor_link *link);
void ipor_link_status(const struct ipor_link *link, struct ipor_status *status);
void ipor_link_set_umcast(struct ipor_link *link, bool umcast);
void ipor_link_groups_changed(struct ipor_link *link);
void ipor_link_fault(struct ipor_link *link);
unsigned int ipor_link_queues(const struct ipor_link *link);
void ipor_link_traffic(const struct ipor_link *link, unsigned int queue,
		       struct ipor_traffic *tx, struct ipor_traffic *rx);
u64 ipor_link_counter(const struct ipor_link *link, enum ipor_counter counter);

/* Under RCU */
void ipor_link_walk(struct ipor_link *link, bool groups, struct ipor_cursor *cursor,
		    int (*visit)(const struct ipor_dest_info *info, void *context),
		    void *context);

/* Any context but a hard interrupt */
void ipor_link_send(struct ipor_link *link, struct sk_buff *skb);

/* Within ipor_xdp_run() */
void ipor_frame_copy(const struct ipor_frame *frame, u32 offset, void *buf, u32 len);

/* Under the lock of the packet's transmit queue */
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more);

/* Offered by net/. The first three need RTNL. */

int ipor_netdev_offer_port(const struct ipor_config *config);
void ipor_netdev_set_address(struct net_device *dev,
			     const struct ipor_addr *addr, u16 pkey);
void ipor_netdev_set_mcast_mtu(struct net_device *dev, unsigned int mtu);
void ipor_netdev_push_header(struct sk_buff *skb);
void ipor_netdev_report_too_big(struct sk_buff *skb, unsigned int mtu);
bool ipor_netdev_is_discovery(const struct sk_buff *skb, int offset,
			      __be16 proto);
bool ipor_netdev_discovery_sender(const struct sk_buff *skb,
				  struct ipor_addr *sender);
enum ipor_counter ipor_xdp_run(struct ipor_xdp *xdp, unsigned int queue,
			       const struct ipor_frame *frame, struct sk_buff **skb);

#endif /* _IPOR_LINK_H */
