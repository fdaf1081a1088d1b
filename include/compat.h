/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the supported kernels. The code is written for the
 * newest, and each shim names the release that made it unnecessary.
 */
#ifndef IPOR_COMPAT_H
#define IPOR_COMPAT_H

#include <linux/dim.h>
#include <linux/ethtool.h>
#include <linux/hrtimer.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#include <net/ipv6.h>
#include <net/rtnetlink.h>

/* What the last argument of a provider's create_cq points to. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define compat_create_cq_attrs ib_udata
#else
#define compat_create_cq_attrs uverbs_attr_bundle
#endif

/* Whether hfi1, and so softib's AIP, allocates and reports dev->tstats itself. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define COMPAT_HFI1_OWNS_TSTATS 1
#define compat_request_tstats(...) do { } while (0)
#else
#define COMPAT_HFI1_OWNS_TSTATS 0
#define compat_request_tstats(dev) ((dev)->pcpu_stat_type = NETDEV_PCPU_STAT_TSTATS)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#include <net/page_pool.h>
#else
#include <net/page_pool/helpers.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#define COMPAT_PP_FLAG_PAGE_FRAG PP_FLAG_PAGE_FRAG
#else
#define COMPAT_PP_FLAG_PAGE_FRAG 0
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 10)
#include <net/gso.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define ethtool_puts(data, text) ethtool_sprintf(data, "%s", text)
#endif

/* Whether a virtio_net_hdr can describe a UDP GSO packet. */
#define IPOR_HAVE_VNET_UDP_GSO (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0))

/* Whether a TCP GSO packet above 64 KiB may have 0 for its IPv4 length. */
#define IPOR_HAVE_BIG_IPV4 (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0))

#if IPOR_HAVE_BIG_IPV4
#define compat_ipv4_offload_size(dev) \
	max(READ_ONCE((dev)->gso_ipv4_max_size), READ_ONCE((dev)->gro_ipv4_max_size))
#else
#define compat_ipv4_offload_size(dev) 0U
#endif

/*
 * Older kernels give such a packet a jumbo option in IPv6. Lanes carry none, and
 * Linux 6.1 can segment such a packet only behind an Ethernet header. Kbuild finds out
 * which kind of kernel this is.
 */
#if IPOR_HAVE_PLAIN_BIG_IPV6
#define compat_remove_jumbo(skb) 0
#define compat_add_jumbo(skb, headroom) 0
#else
static inline int compat_remove_jumbo(struct sk_buff *skb)
{
	const int len = sizeof(struct hop_jumbo_hdr);
	int next = ipv6_has_hopopt_jumbo(skb);

	if (!next)
		return 0;
	if (skb_cow_head(skb, 0))
		return -ENOMEM;

	ipv6_hdr(skb)->nexthdr = next;
	memmove(skb->data + len, skb->data, skb_network_offset(skb) + sizeof(struct ipv6hdr));
	__skb_pull(skb, len);
	skb->network_header += len;
	skb_reset_mac_header(skb);
	return 0;
}

/* @skb starts with its IP header, and keeps @headroom in front of that. */
static inline int compat_add_jumbo(struct sk_buff *skb, unsigned int headroom)
{
	struct hop_jumbo_hdr jumbo = {
		.nexthdr	= IPPROTO_TCP,
		.tlv_type	= IPV6_TLV_JUMBO,
		.tlv_len	= sizeof(jumbo.jumbo_payload_len),
	};

	if (skb->protocol != htons(ETH_P_IPV6) || ipv6_hdr(skb)->payload_len)
		return 0;
	if (skb_cow_head(skb, headroom + sizeof(jumbo)))
		return -ENOMEM;

	ipv6_hdr(skb)->nexthdr = NEXTHDR_HOP;
	__skb_push(skb, sizeof(jumbo));
	memmove(skb->data, skb->data + sizeof(jumbo), sizeof(struct ipv6hdr));
	skb_reset_network_header(skb);
	jumbo.jumbo_payload_len = htonl(skb->len - sizeof(struct ipv6hdr));
	memcpy(skb->data + sizeof(struct ipv6hdr), &jumbo, sizeof(jumbo));

	/* A router counts the option in each segment's length. */
	if (skb_shinfo(skb)->gso_size >= 2 * sizeof(jumbo))
		skb_shinfo(skb)->gso_size -= sizeof(jumbo);
	return 0;
}
#endif

/* How ib_sa's path callback counts its records. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define compat_path_count int
#else
#define compat_path_count unsigned int
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define net_dim(dim, sample) net_dim(dim, *(sample))

static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup compat_hrtimer_setup
#endif

/* COMPAT_NEWLINK(op, function) defines a newlink operation that calls @function. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
struct rtnl_newlink_params {
	struct net	*link_net;
	struct nlattr	**tb;
	struct nlattr	**data;
};

static inline struct net *rtnl_newlink_link_net(struct rtnl_newlink_params *params)
{
	return params->link_net;
}

#define COMPAT_NEWLINK(op, function)						\
static int op(struct net *net, struct net_device *dev, struct nlattr **tb,	\
	      struct nlattr **data, struct netlink_ext_ack *extack)		\
{										\
	struct rtnl_newlink_params params = { net, tb, data };			\
										\
	return function(dev, &params, extack);					\
}
#else
#define COMPAT_NEWLINK(op, function)						\
static int op(struct net_device *dev, struct rtnl_newlink_params *params,	\
	      struct netlink_ext_ack *extack)					\
{										\
	return function(dev, params, extack);					\
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define system_dfl_wq system_unbound_wq
#endif

/* What follows the access flags in a provider's reg_user_mr. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define COMPAT_REG_USER_MR_TAIL struct ib_udata *udata
#else
#define COMPAT_REG_USER_MR_TAIL struct ib_dmah *dmah, struct ib_udata *udata
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define compat_genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#else
#define compat_genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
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

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define compat_set_xdp_features(...) do { } while (0)
#else
#define compat_set_xdp_features(dev, features) ((dev)->xdp_features = (features))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define netif_queue_set_napi(...) do { } while (0)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define kernel_ethtool_ts_info ethtool_ts_info
#define netdev_xmit_set_more(value) __this_cpu_write(softnet_data.xmit.more, value)
#endif

/*
 * mlx5 asks the core to hold the netdev's own lock around every operation. IPoR's
 * operations rely on RTNL and take that lock, so it is held only around the vendor's.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
#define compat_decline_ops_lock(...) do { } while (0)
#define compat_vendor_lock(...) do { } while (0)
#define compat_vendor_unlock(...) do { } while (0)
#else
#define compat_decline_ops_lock(dev) ((dev)->request_ops_lock = false)
#define compat_vendor_lock netdev_lock
#define compat_vendor_unlock netdev_unlock
#endif

/* Whether mlx5's netdev sets timestamps up by ndo_hwtstamp_set, or by an ioctl. */
#define IPOR_VENDOR_HAS_HWTSTAMP_OPS (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 19, 0))

/* Before 6.9 nothing asks for the standard per-queue statistics. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 9, 0)
struct netdev_queue_stats_rx {
	u64 bytes, packets;
};

#define netdev_queue_stats_tx netdev_queue_stats_rx

struct netdev_stat_ops {
	void *get_queue_stats_rx, *get_queue_stats_tx, *get_base_stats;
};

#define compat_set_stat_ops(...) do { } while (0)
#else
#include <net/netdev_queues.h>
#define compat_set_stat_ops(dev, ops) ((dev)->stat_ops = (ops))
#endif

#endif
