/* SPDX-License-Identifier: GPL-2.0 */
/* All that ulp/ offers to net/. ulp/link/ implements and documents it. */
#ifndef _IPOR_ULP_H
#define _IPOR_ULP_H

#include <net/netlink.h>

#include "params.h"
#include "stats.h"

/* What the port can do. MTUs count the IP packet only. */
struct ipor_caps {
	struct device	*adapter;
	unsigned int	datagram_mtu;
	unsigned int	connected_mtu;
	unsigned int	gso_size;
	netdev_features_t rx_features;
};

struct ipor_status {
	const char		*device;
	enum ipor_state		state;
	u16			sa_status;
	enum ipor_join_refusal	refusal;
	bool			limited;	/* member of its partition */
	u32			speed;	/* Mbit/s, or 0 */
	unsigned int		ud_mtu;
	enum ipor_datapath_reason datapath_reason;
	struct ipor_verb_error	verb_error;
};

/* What a link reports to its netdev */
enum ipor_change {
	IPOR_CHANGE_ADDRESS,
	IPOR_CHANGE_DATAPATH,
	IPOR_CHANGE_UD_MTU,
	IPOR_CHANGE_STATE,
};

typedef void ipor_changed_fn(struct net_device *dev, enum ipor_change change);
typedef int ipor_new_port_fn(const struct ipor_config *config);

int ipor_ulp_init(ipor_new_port_fn *new_port);
void ipor_ulp_exit(void);
void ipor_ulp_netdev_needs(struct ipor_netdev_needs *needs);

/* link.c: a link's life */
struct ipor_link *ipor_link_create(struct net_device *dev,
				   const struct ipor_config *config,
				   ipor_changed_fn *changed,
				   struct netlink_ext_ack *extack);
void ipor_link_discard(struct ipor_link *link);
void ipor_link_publish(struct ipor_link *link);
void ipor_link_unplug(struct ipor_link *link);
void ipor_link_destroy(struct ipor_link *link);

/* state.c */
void ipor_link_up(struct ipor_link *link);
void ipor_link_down(struct ipor_link *link);
void ipor_link_timeout(struct ipor_link *link, unsigned int queue);

/* query.c */
const struct ipor_config *ipor_link_config(const struct ipor_link *link);
const struct ipor_addr *ipor_link_addr(const struct ipor_link *link);
u16 ipor_link_pkey(const struct ipor_link *link);
void ipor_link_caps(const struct ipor_link *link, struct ipor_caps *caps);
void ipor_link_status(struct ipor_link *link, struct ipor_status *status);
void ipor_link_vendor_stats(const struct ipor_link *link,
			    struct rtnl_link_stats64 *stats);
const struct ipor_vendor_ops *
ipor_link_vendor_ops(const struct ipor_link *link);
void ipor_link_firmware(const struct ipor_link *link, char *version);
unsigned int ipor_link_queues(const struct ipor_link *link);
void ipor_link_traffic(const struct ipor_link *link, unsigned int queue,
		       struct ipor_traffic *tx, struct ipor_traffic *rx);
const char *ipor_link_stat_name(enum ipor_stat stat);
u64 ipor_link_stat(const struct ipor_link *link, enum ipor_stat stat);
void ipor_link_walk(struct ipor_link *link, bool groups,
		    struct ipor_cursor *cursor, ipor_visit_fn *visit,
		    void *context);

/* settings.c */
enum ipor_mode ipor_link_mode(const struct ipor_link *link);
void ipor_link_set_mode(struct ipor_link *link, enum ipor_mode mode);
__be64 ipor_link_guid(const struct ipor_link *link);
void ipor_link_set_guid(struct ipor_link *link, __be64 guid);
bool ipor_link_umcast(const struct ipor_link *link);
void ipor_link_set_umcast(struct ipor_link *link, bool umcast);
void ipor_link_set_rx_mode(struct ipor_link *link);
int ipor_link_set_xdp(struct ipor_link *link, struct bpf_prog *prog);
void ipor_link_get_rings(const struct ipor_link *link, struct ipor_sizes *now,
			 struct ipor_sizes *most);
int ipor_link_set_rings(struct ipor_link *link, const struct ipor_sizes *sizes);
void ipor_link_get_channels(const struct ipor_link *link,
			    struct ipor_sizes *now, struct ipor_sizes *most);
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count);
void ipor_link_set_rx_rules(struct ipor_link *link, bool any);
void ipor_link_set_rx_stamps(struct ipor_link *link, bool all);
int ipor_link_get_coalesce(const struct ipor_link *link,
			   struct ipor_coalesce *coalesce);
int ipor_link_set_coalesce(struct ipor_link *link,
			   const struct ipor_coalesce *coalesce);

/* sriov.c */
int ipor_link_get_vf(const struct ipor_link *link, int vf,
		     struct ifla_vf_info *info);
int ipor_link_get_vf_stats(const struct ipor_link *link, int vf,
			   struct ifla_vf_stats *stats);
int ipor_link_get_vf_guids(const struct ipor_link *link, int vf,
			   struct ifla_vf_guid *node,
			   struct ifla_vf_guid *port);
int ipor_link_set_vf_guid(struct ipor_link *link, int vf, u64 guid, int type);
int ipor_link_set_vf_state(struct ipor_link *link, int vf, int state);

/* xmit.c */
u16 ipor_link_select_queue(struct ipor_link *link, struct sk_buff *skb,
			   struct net_device *sb_dev);
void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more);
bool ipor_link_xmit_xdp(struct ipor_link *link, struct xdp_frame *frame);

#endif /* _IPOR_ULP_H */
