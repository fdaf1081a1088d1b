/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for the netdev, its queues and its operations. */
#ifndef _IPOR_COMPAT_NETDEV_H
#define _IPOR_COMPAT_NETDEV_H

#include <linux/net_tstamp.h>
#include <linux/netdevice.h>
#include <net/netdev_queues.h>

/*
 * A tap on RHEL 8 can decline only those outgoing packets that come from a socket, by
 * claiming every socket as its own. It gets the others, and must pass them over.
 */
#if IPOR_HAVE_IGNORE_OUTGOING
#define COMPAT_IGNORE_OUTGOING .ignore_outgoing = true
#define compat_tap_is_outgoing(skb) false
#else
static inline bool compat_tap_owns(struct packet_type *tap, struct sock *sk)
{
	return true;
}

#define COMPAT_IGNORE_OUTGOING .id_match = compat_tap_owns, .af_packet_priv = compat_tap_owns
#define compat_tap_is_outgoing(skb) ((skb)->pkt_type == PACKET_OUTGOING)
#endif

/* The last argument of ndo_select_queue(), and on RHEL 8 the one that follows it */
#if IPOR_HAVE_PLAIN_SELECT_QUEUE
#define COMPAT_SELECT_TAIL(sb_dev) sb_dev
#else
#define COMPAT_SELECT_TAIL(sb_dev) sb_dev, select_queue_fallback_t fallback
#endif

#if !IPOR_HAVE_LOCKED_NOTIFY_PEERS
static inline void __netdev_notify_peers(struct net_device *dev)
{
	call_netdevice_notifiers(NETDEV_NOTIFY_PEERS, dev);
	call_netdevice_notifiers(NETDEV_RESEND_IGMP, dev);
}
#endif

#if !IPOR_HAVE_GET_TSTATS64
#define dev_get_tstats64(dev, stats) dev_fetch_sw_netstats(stats, (dev)->tstats)
#endif

#if !IPOR_HAVE_DEV_ADDR_SET
#define dev_addr_set(dev, addr) memcpy((dev)->dev_addr, addr, (dev)->addr_len)
#endif

#if !IPOR_HAVE_ETH_IOCTL
#define ndo_eth_ioctl ndo_do_ioctl
#endif

#if !IPOR_HAVE_SET_REAL_NUM_QUEUES
#define netif_set_real_num_queues(dev, tx, rx) \
	(netif_set_real_num_tx_queues(dev, tx) ?: netif_set_real_num_rx_queues(dev, rx))
#endif

#if !IPOR_HAVE_TRANS_COND_UPDATE
#define txq_trans_cond_update(txq) WRITE_ONCE((txq)->trans_start, jiffies)
#endif

#if !IPOR_HAVE_TSO_MAX_SIZE
#define netif_set_tso_max_size(dev, size) \
	netif_set_gso_max_size(dev, min_t(unsigned int, size, (dev)->gso_max_size))
#endif

/* What GRO makes of @proto is shorter than this. */
static inline unsigned int compat_gro_max_size(const struct net_device *dev, __be16 proto)
{
#if IPOR_HAVE_BIG_IPV4
	if (proto == htons(ETH_P_IP))
		return READ_ONCE(dev->gro_ipv4_max_size);
#endif
#if IPOR_HAVE_GRO_MAX_SIZE
	return READ_ONCE(dev->gro_max_size);
#else
	return SZ_64K;
#endif
}

#if !IPOR_HAVE_NETDEV_TRACKER
#define netdevice_tracker char
#endif

#if !IPOR_HAVE_NETDEV_HOLD
static inline void compat_netdev_hold(struct net_device *dev)
{
	if (dev)
		dev_hold(dev);
}

static inline void compat_netdev_put(struct net_device *dev)
{
	if (dev)
		dev_put(dev);
}

#define netdev_hold(dev, ...) compat_netdev_hold(dev)
#define netdev_put(dev, ...) compat_netdev_put(dev)
#endif

#if !IPOR_HAVE_NAPI_DEFAULT_WEIGHT
#define netif_napi_add(dev, napi, poll) netif_napi_add(dev, napi, poll, NAPI_POLL_WEIGHT)
#endif

#if !IPOR_HAVE_XDP_GENERIC_REPLACES
#define do_xdp_generic(prog, skb) do_xdp_generic(prog, *(skb))
#endif

#if IPOR_HAVE_XDP && IPOR_HAVE_XDP_FEATURES
#define compat_set_xdp_features(dev, features) ((dev)->xdp_features = (features))
#else
#define compat_set_xdp_features(...) do { } while (0)
#endif

/* mlx5 sets timestamps up by an ioctl until Linux 6.19, whatever the core has. */
#if IPOR_HAVE_HWTSTAMP_IFREQ
static inline int compat_hwtstamp_ioctl(const struct net_device_ops *ops, struct net_device *dev,
					struct kernel_hwtstamp_config *config, int cmd)
{
	if (!ops->ndo_eth_ioctl || !config->ifr)
		return -EOPNOTSUPP;

	config->copied_to_user = true;
	return ops->ndo_eth_ioctl(dev, config->ifr, cmd);
}
#else
#define compat_hwtstamp_ioctl(...) (-EOPNOTSUPP)
#endif

#ifndef for_each_netdev_dump
static inline struct net_device *compat_netdev_from(struct net *net, unsigned long *ifindex)
{
	struct net_device *dev, *found = NULL;

	for_each_netdev(net, dev)
		if (dev->ifindex >= *ifindex && (!found || dev->ifindex < found->ifindex))
			found = dev;
	if (found)
		*ifindex = found->ifindex;
	return found;
}

#define for_each_netdev_dump(net, dev, ifindex) \
	for (; ((dev) = compat_netdev_from(net, &(ifindex))); (ifindex)++)
#endif

#if !IPOR_HAVE_QUEUE_SET_NAPI
#define netif_queue_set_napi(...) do { } while (0)
#endif

#if IPOR_HAVE_STAT_OPS
#define compat_set_stat_ops(dev, ops) ((dev)->stat_ops = (ops))
#else
struct netdev_queue_stats_rx {
	u64 bytes, packets;
};

#define netdev_queue_stats_tx netdev_queue_stats_rx

struct netdev_stat_ops {
	void *get_queue_stats_rx, *get_queue_stats_tx, *get_base_stats;
};

#define compat_set_stat_ops(...) do { } while (0)
#endif

#if !IPOR_HAVE_XMIT_SET_MORE
#define netdev_xmit_set_more(value) __this_cpu_write(softnet_data.xmit.more, value)
#endif

/*
 * A vendor may ask the core to hold the netdev's own lock around every operation. IPoR's
 * operations rely on RTNL and take that lock, so this withdraws the request. It returns
 * the lock if the vendor asked for it, and otherwise NULL.
 */
static inline struct mutex *compat_decline_ops_lock(struct net_device *dev)
{
#if IPOR_HAVE_OPS_LOCK
	if (dev->request_ops_lock) {
		dev->request_ops_lock = false;
		return &dev->lock;
	}
#endif
	return NULL;
}

#endif /* _IPOR_COMPAT_NETDEV_H */
