// SPDX-License-Identifier: GPL-2.0
/*
 * Uses each API that some supported kernel lacks. Kbuild compiles this once, and
 * probes.awk turns the errors into probed.h, where IPOR_HAVE_<name> is 1 or 0.
 *
 * gcc reports a missing function only once, so no two probes may call the same
 * one. The comments give the release of Linux that brought an API.
 */

#include <linux/bpf.h>
#include <linux/ethtool.h>
#include <linux/filter.h>
#include <linux/hrtimer.h>
#include <linux/net_tstamp.h>
#include <linux/random.h>
#include <linux/smp.h>
#include <linux/tcp.h>
#include <net/genetlink.h>
#include <net/icmp.h>
#include <net/ipv6.h>
#include <net/netdev_queues.h>
#include <net/page_pool/helpers.h>
#include <net/rtnetlink.h>
#include <net/udp.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_sa.h>
#include <uapi/linux/virtio_net.h>

#define PROBE(name, ...) \
	static void __used probe_##name(struct net_device *dev, struct sk_buff *skb) \
	{ __VA_ARGS__; }
/* Without this one, the driver is built with @feature left out. */
#define OPTIONAL(name, feature, ...) PROBE(name, __VA_ARGS__)
/* Without this one, the build stops. */
#define REQUIRED(name, what, ...) PROBE(name, __VA_ARGS__)

#define MEMBER(type, member)	(((struct type *)NULL)->member)
#define USE(...)		((void)(long)(__VA_ARGS__))
#define USE_MEMBER(type, member) USE(sizeof_field(struct type, member))
#define QUERY_PATH(count) \
	ib_sa_path_rec_get(NULL, NULL, 1, NULL, 0, 0, GFP_KERNEL, \
			   (void (*)(int, struct sa_path_rec *, count, void *))NULL, NULL, NULL)

REQUIRED(RDMA, "CONFIG_INFINIBAND", static_assert(IS_ENABLED(CONFIG_INFINIBAND)))
REQUIRED(PAGE_POOL, "CONFIG_PAGE_POOL", static_assert(IS_ENABLED(CONFIG_PAGE_POOL)))
REQUIRED(BQL, "CONFIG_BQL", static_assert(IS_ENABLED(CONFIG_BQL)))
REQUIRED(BASE, "the APIs of a current Linux 5.10",
	 USE_MEMBER(genl_family, small_ops);
	 USE_MEMBER(rtnl_link_ops, netns_refund);
	 static_assert(offsetof(struct net_device, ml_priv) != offsetof(struct net_device, tstats));
	 ib_uses_virt_dma(NULL);
	 rdma_mtu_from_attr(NULL, 1, NULL))

/* core.h */
PROBE(OPAQUE_RCU, struct undefined *opaque; USE(rcu_access_pointer(opaque)))	/* gcc 10 */
PROBE(INIT_CSD, INIT_CSD((call_single_data_t *)NULL, NULL, NULL))		/* 5.11 */
PROBE(TEST_BIT_ACQUIRE, USE(test_bit_acquire(0, &dev->state)))			/* 6.0 */
PROBE(RANDOM_BELOW, get_random_u32_below(1))					/* 6.2 */
PROBE(TIMER_DELETE_SYNC, timer_delete_sync(NULL))				/* 6.2 */
PROBE(HRTIMER_SETUP, hrtimer_setup(NULL, NULL, 0, 0))				/* 6.13 */
PROBE(DFL_WQ, USE(system_dfl_wq))						/* 6.17 */

/* ethtool.h */
PROBE(COALESCE_EXTACK, MEMBER(ethtool_ops, set_coalesce)(dev, NULL, NULL, NULL))	/* 5.15 */
PROBE(RINGPARAM_EXTACK, MEMBER(ethtool_ops, set_ringparam)(dev, NULL, NULL, NULL))	/* 5.17 */
PROBE(ETHTOOL_SPRINTF, ethtool_sprintf(NULL, "%d", 0))				/* 5.13 */
PROBE(ETHTOOL_PUTS, ethtool_puts(NULL, ""))					/* 6.8 */
PROBE(KERNEL_TS_INFO, USE_MEMBER(kernel_ethtool_ts_info, so_timestamping))	/* 6.11 */

/* netdev.h */
PROBE(IGNORE_OUTGOING, USE_MEMBER(packet_type, ignore_outgoing))		/* 4.20 */
PROBE(PLAIN_SELECT_QUEUE, MEMBER(net_device_ops, ndo_select_queue)(dev, skb, NULL))	/* 5.2 */
PROBE(LOCKED_NOTIFY_PEERS, __netdev_notify_peers(dev))				/* 5.11 */
PROBE(GET_TSTATS64, dev_get_tstats64(dev, NULL))				/* 5.11 */
PROBE(DEV_ADDR_SET, dev_addr_set(dev, dev->broadcast))				/* 5.15 */
PROBE(ETH_IOCTL, USE_MEMBER(net_device_ops, ndo_eth_ioctl))			/* 5.15 */
PROBE(SET_REAL_NUM_QUEUES, netif_set_real_num_queues(dev, 1, 1))		/* 5.15 */
PROBE(TRANS_COND_UPDATE, txq_trans_cond_update(NULL))				/* 5.17 */
PROBE(NETDEV_TRACKER, USE(sizeof(netdevice_tracker)))				/* 5.17 */
PROBE(GRO_MAX_SIZE, USE(dev->gro_max_size))					/* 5.17 */
PROBE(TSO_MAX_SIZE, netif_set_tso_max_size(dev, 0))				/* 5.19 */
PROBE(NETDEV_HOLD, netdev_hold(dev, NULL, GFP_KERNEL))				/* 6.0 */
PROBE(NAPI_DEFAULT_WEIGHT, netif_napi_add(dev, NULL, NULL))			/* 6.1 */
PROBE(XDP_FEATURES, USE(dev->xdp_features))					/* 6.3 */
PROBE(HWTSTAMP_OPS, USE_MEMBER(net_device_ops, ndo_hwtstamp_set))		/* 6.6 */
PROBE(HWTSTAMP_IFREQ, USE_MEMBER(kernel_hwtstamp_config, copied_to_user))	/* 6.6 */
PROBE(QUEUE_SET_NAPI, netif_queue_set_napi(dev, 0, NETDEV_QUEUE_TYPE_RX, NULL))	/* 6.8 */
OPTIONAL(STAT_OPS, "standard queue statistics", USE(dev->stat_ops))		/* 6.9 */
PROBE(XDP_GENERIC_REPLACES, do_xdp_generic(NULL, &skb))				/* 6.9 */
PROBE(XMIT_SET_MORE, netdev_xmit_set_more(true))				/* 6.11 */
PROBE(OPS_LOCK, USE(dev->request_ops_lock))					/* 6.15 */

/* netlink.h */
PROBE(NLA_STRSCPY, nla_strscpy(NULL, NULL, 0))					/* 5.11 */
PROBE(LINK_ALLOC, USE_MEMBER(rtnl_link_ops, alloc))				/* 5.14 */
OPTIONAL(PARENTDEV, "parentdev", USE(IFLA_PARENT_DEV_NAME))			/* 5.14 */
PROBE(GENL_INFO_DUMP, genl_info_dump(NULL))					/* 6.6 */
PROBE(NEWLINK_PARAMS, USE_MEMBER(rtnl_newlink_params, link_net))		/* 6.15 */

/* rdma.h */
PROBE(WIDE_PORT, static_assert(sizeof_field(struct ib_qp, port) == sizeof(u32)))	/* 5.13 */
PROBE(PORT_IMMUTABLE_READ, ib_port_immutable_read(NULL, 1))			/* 5.13 */
PROBE(VENDOR_TX_TIMEOUT, USE_MEMBER(rdma_netdev, tx_timeout))			/* 5.13 */
PROBE(CANCEL_MAD_ALONE, ib_cancel_mad(NULL))					/* 5.14 */
PROBE(IRDMA, USE(RDMA_DRIVER_IRDMA))						/* 5.14 */
PROBE(KERNEL_CAP_FLAGS, USE_MEMBER(ib_device_attr, kernel_cap_flags))		/* 5.19 */
PROBE(PLAIN_CM_LISTEN, ib_cm_listen(NULL, 0))					/* 6.1 */
PROBE(SIGNED_PATH_COUNT, QUERY_PATH(int))					/* 6.1 */
PROBE(UNSIGNED_PATH_COUNT, QUERY_PATH(unsigned int))				/* 6.3 */

/* skb.h */
PROBE(ICMP_NDO_SEND, icmp_ndo_send(skb, 0, 0, 0))				/* 5.6 */
OPTIONAL(PAGE_RECYCLING, "recycling of receive buffers",			/* 5.15 */
	 skb_mark_for_recycle(skb);
	 page_pool_alloc_frag(NULL, NULL, 0, GFP_KERNEL))
OPTIONAL(DROP_REASONS, "drop reasons",						/* 5.19 */
	 kfree_skb_reason(skb, SKB_DROP_REASON_CPU_BACKLOG | SKB_DROP_REASON_DEV_HDR |
			       SKB_DROP_REASON_DEV_READY | SKB_DROP_REASON_FULL_RING |
			       SKB_DROP_REASON_NEIGH_CREATEFAIL | SKB_DROP_REASON_NEIGH_FAILED |
			       SKB_DROP_REASON_NEIGH_QUEUEFULL | SKB_DROP_REASON_NOMEM |
			       SKB_DROP_REASON_PKT_TOO_BIG | SKB_DROP_REASON_SKB_GSO_SEG |
			       SKB_DROP_REASON_UNHANDLED_PROTO))
PROBE(TCP_ALL_HEADERS, skb_tcp_all_headers(skb))				/* 6.0 */
OPTIONAL(XDP, "XDP",								/* 6.0 */
	 USE(MEMBER(bpf_prog_aux, xdp_has_frags) + skb_shinfo(skb)->xdp_frags_size);
	 __skb_fill_page_desc_noacc(NULL, 0, NULL, 0, 0);
	 bpf_warn_invalid_xdp_action(dev, NULL, 0))
OPTIONAL(BIG_IPV6, "BIG TCP over IPv6", static_assert(GSO_MAX_SIZE > SZ_64K))	/* 5.19 */
OPTIONAL(VNET_UDP_GSO, "UDP GSO on lanes", USE(VIRTIO_NET_HDR_GSO_UDP_L4))	/* 6.2 */
OPTIONAL(BIG_IPV4, "BIG TCP over IPv4", USE(dev->gso_ipv4_max_size))		/* 6.3 */
PROBE(POOL_NETDEV, USE_MEMBER(page_pool_params, netdev))			/* 6.8 */
PROBE(PLAIN_BIG_IPV6, ipv6_set_payload_len(ipv6_hdr(skb), 0))			/* 7.0 */

/* sock.h */
PROBE(NET_UDP_TABLE, USE(dev_net(dev)->ipv4.udp_table))				/* 6.2 */
PROBE(UDP_FLAGS, USE(UDP_FLAGS_GRO_ENABLED))					/* 6.7 */
PROBE(PLAIN_UDP_LOOKUP, __udp4_lib_lookup(NULL, 0, 0, 0, 0, 0, 0, skb))		/* 7.1 */

/* This one must fail, which shows that the compiler got here. */
PROBE(END, USE(no_kernel_has_this))
