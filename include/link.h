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

struct ipor_link;

/* What the user asked for. Zeroes select the defaults. */
struct ipor_config {
	char			device[64];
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
void ipor_link_firmware(const struct ipor_link *link, char *version);
void ipor_link_get_rings(const struct ipor_link *link, struct ipor_sizes *now,
			 struct ipor_sizes *most);
void ipor_link_set_rings(struct ipor_link *link, const struct ipor_sizes *sizes);
void ipor_link_get_channels(const struct ipor_link *link, struct ipor_sizes *now,
			    struct ipor_sizes *most);
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count);
int ipor_link_get_coalesce(const struct ipor_link *link, struct ipor_coalesce *coalesce);
int ipor_link_set_coalesce(struct ipor_link *link, const struct ipor_coalesce *coalesce);

/* Any context */
enum ipor_mode ipor_link_mode(const struct ipor_link *link);
struct net_device *ipor_link_underlay(const struct ipor_link *link);
void ipor_link_status(const struct ipor_link *link, struct ipor_status *status);
void ipor_link_groups_changed(struct ipor_link *link);
void ipor_link_fault(struct ipor_link *link);
unsigned int ipor_link_queues(const struct ipor_link *link);
void ipor_link_traffic(const struct ipor_link *link, unsigned int queue,
		       struct ipor_traffic *tx, struct ipor_traffic *rx);
u64 ipor_link_counter(const struct ipor_link *link, enum ipor_counter counter);

/* Under the lock of the packet's transmit queue */
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more);

/* Offered by net/. The first two need RTNL. */

void ipor_netdev_set_address(struct net_device *dev,
			     const struct ipor_addr *addr, u16 pkey);
void ipor_netdev_set_mcast_mtu(struct net_device *dev, unsigned int mtu);
void ipor_netdev_push_header(struct sk_buff *skb, __be16 proto);
void ipor_netdev_report_too_big(struct sk_buff *skb, unsigned int mtu);
bool ipor_netdev_is_discovery(const struct sk_buff *skb, int offset,
			      __be16 proto);
bool ipor_netdev_discovery_sender(const struct sk_buff *skb,
				  struct ipor_addr *sender);

#endif /* _IPOR_LINK_H */
