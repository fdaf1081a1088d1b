/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of net/ share. Each file uses only those listed before it. */
#ifndef _IPOR_NETDEV_H
#define _IPOR_NETDEV_H

#include <linux/ethtool.h>
#include <net/netlink.h>

#include "dropin.h"
#include "link/link.h"
#include "mtu.h"

/* Written under RTNL. It follows netdev_priv(), which is the vendor's. */
struct ipor_priv {
	struct net_device	*dev;
	struct ipor_link	*link;
	struct ipor_mtu		mtu;
	bool			applying_mtu;
	enum ipor_state		notified_state;
	struct net_device_ops	netdev_ops;	/* without native XDP */
	struct ethtool_ops	ethtool_ops;	/* ours and the vendor's */

	/* When standing in for ib_ipoib */
	struct net_device	*parent;
	netdevice_tracker	parent_tracker;
	bool			made_by_sysfs;
	struct list_head	children;
	struct list_head	sibling;
};

static inline struct ipor_priv *ipor_priv_of(const struct net_device *dev)
{
	return dev->ml_priv;
}

static inline struct ipor_link *ipor_link_of(const struct net_device *dev)
{
	return ipor_priv_of(dev)->link;
}

static inline struct net_device *ipor_parent_of(const struct net_device *dev)
{
	return ipor_priv_of(dev)->parent;
}

static inline bool ipor_is_dropin(const struct net_device *dev)
{
	return ipor_link_of(dev)->config.dropin;
}

static inline u16 ipor_netdev_pkey(const struct net_device *dev)
{
	return READ_ONCE(ipor_link_of(dev)->pkey);
}

static inline enum ipor_mode ipor_netdev_mode(const struct net_device *dev)
{
	return ipor_rc_mode(&ipor_link_of(dev)->rc);
}

/* header.c */
extern const struct header_ops ipor_header_ops;
netdev_features_t ipor_features_check(struct sk_buff *skb,
				      struct net_device *dev,
				      netdev_features_t features);

/* sriov.c */
int ipor_get_vf_config(struct net_device *dev, int vf,
		       struct ifla_vf_info *info);
int ipor_get_vf_stats(struct net_device *dev, int vf,
		      struct ifla_vf_stats *stats);
int ipor_get_vf_guid(struct net_device *dev, int vf,
		     struct ifla_vf_guid *node_guid,
		     struct ifla_vf_guid *port_guid);
int ipor_set_vf_guid(struct net_device *dev, int vf, u64 guid, int type);
int ipor_set_vf_link_state(struct net_device *dev, int vf, int state);

/* stats.c */
extern const struct netdev_stat_ops ipor_stat_ops;
void ipor_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats);
int ipor_get_sset_count(struct net_device *dev, int set);
void ipor_get_strings(struct net_device *dev, u32 set, u8 *names);
void ipor_get_ethtool_stats(struct net_device *dev, struct ethtool_stats *stats,
			    u64 *data);

/* ethtool.c */
extern const struct ethtool_ops ipor_ethtool_ops;

/* vendor.c */
void ipor_vendor_update_ethtool(struct net_device *dev);
#if IPOR_HAVE_HWTSTAMP_OPS
int ipor_hwtstamp_get(struct net_device *dev,
		      struct kernel_hwtstamp_config *config);
int ipor_hwtstamp_set(struct net_device *dev,
		      struct kernel_hwtstamp_config *config,
		      struct netlink_ext_ack *extack);
#else
int ipor_eth_ioctl(struct net_device *dev, struct ifreq *ifr, int cmd);
#endif

/* genl.c */
extern struct genl_family ipor_genl_family;
size_t ipor_get_size(const struct net_device *dev);
int ipor_fill_info(struct sk_buff *skb, const struct net_device *dev);
void ipor_genl_notify(struct net_device *dev);

/* netdev.c */
size_t ipor_netdev_priv_size(void);
unsigned int ipor_netdev_queues(void);
void ipor_netdev_setup(struct net_device *dev);
struct net_device *ipor_netdev_alloc(struct nlattr *tb[], const char *name,
				     unsigned char name_assign_type,
				     unsigned int tx_queues,
				     unsigned int rx_queues,
				     enum ipor_footprint footprint);
int ipor_netdev_register(struct net_device *dev,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack);
void ipor_netdev_set_mode(struct net_device *dev, enum ipor_mode mode);
struct net *ipor_get_link_net(const struct net_device *dev);

/* options.c */
extern const struct nla_policy ipor_policy[IFLA_IPOR_MAX + 1];
bool ipor_may_create(struct netlink_ext_ack *extack);
int ipor_validate_pkey(const struct nlattr *attr,
		       struct netlink_ext_ack *extack);
int ipor_validate_options(struct nlattr *data[],
			  struct netlink_ext_ack *extack);
void ipor_parse_options(struct nlattr *data[], struct ipor_config *config);
void ipor_parse_queues(const struct net_device *dev, struct nlattr *tb[],
		       struct ipor_config *config);
enum ipor_footprint ipor_find_footprint(struct nlattr *tb[]);

/* dropin.c */
extern const struct ipor_dropin_params *ipor_dropin_params;
enum ipor_mode ipor_dropin_mode_meant(enum ipor_mode mode);
int ipor_dropin_register(struct net_device *dev, struct net_device *parent,
			 const struct ipor_config *config, enum ipor_mode mode,
			 unsigned int mtu, struct netlink_ext_ack *extack);
void ipor_dropin_unregister_all(void);
enum ipor_footprint ipor_child_footprint(void);
void ipor_child_config(const struct net_device *parent, u16 pkey,
		       struct ipor_config *config);
int ipor_dropin_create_child(struct net_device *parent, unsigned int pkey);
int ipor_dropin_delete_child(struct net_device *parent, unsigned int pkey);

/* sysfs.c */
extern const struct attribute_group ipor_sysfs_group;

/* netlink.c */
extern struct rtnl_link_ops ipor_rtnl_ops;

/* dropin_netlink.c */
int ipor_dropin_init(void);

#endif /* _IPOR_NETDEV_H */
