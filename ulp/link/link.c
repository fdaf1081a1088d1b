// SPDX-License-Identifier: GPL-2.0
/* Creates and destroys links, and joins their layers together. */

#include <linux/rtnetlink.h>

#include "link/link.h"

LIST_HEAD(ipor_links);
DEFINE_SPINLOCK(ipor_links_lock);

static void ipor_link_discovered(struct ipor_ud *ud,
				 const struct ipor_discovery *discovery)
{
	struct ipor_link *link = container_of(ud, struct ipor_link, ud);

	ipor_peer_discovered(&link->peers, discovery);
}

static void ipor_link_rc_event(struct ipor_rc *rc,
			       const struct ipor_addr *remote,
			       enum ipor_rc_event event, enum ipor_error error)
{
	struct ipor_link *link = container_of(rc, struct ipor_link, rc);

	ipor_peer_rc_event(&link->peers, remote, event, error);
}

void ipor_link_set_address(struct ipor_link *link,
			   const struct ipor_port_info *info)
{
	bool offers_rc = link->rc.supported && !link->ud.as_enhanced;
	u32 flags = offers_rc ? IPOR_ADDR_RC : 0;

	ASSERT_RTNL();
	link->addr.flags_qpn = cpu_to_be32(flags | link->ud.qpn);
	link->addr.gid = *ipor_gid_addr(&info->gid);
	WRITE_ONCE(link->pkey, info->pkey);
}

/* Under RTNL. @guid is the port's own, or an alias that it has or will get. */
void ipor_link_set_guid(struct ipor_link *link, __be64 guid)
{
	ipor_binding_set_guid(&link->binding, guid);
	memcpy(&link->addr.gid.s6_addr32[2], &guid, sizeof(guid));
	link->changed(link->ctx.dev, IPOR_CHANGE_ADDRESS);
	ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
}

void ipor_link_set_umcast(struct ipor_link *link, bool umcast)
{
	ipor_groups_set_umcast(&link->groups, umcast);
	if (netif_running(link->ctx.dev))
		ipor_wake(&link->ctx, IPOR_EVENT_RX_MODE);
}

/* Under RTNL. Every queue stays built, and this only chooses those to use. */
void ipor_link_set_rx_channels(struct ipor_link *link, unsigned int count)
{
	count = min(count, ipor_ud_max_rc_channels(&link->ud));
	ipor_rc_set_rx_channels(&link->rc, count);
}

static int ipor_link_init(struct ipor_link *link,
			  struct netlink_ext_ack *extack)
{
	struct ipor_link *parent = link->config.parent;
	int err;

	ipor_fsm_init(link);
	ipor_binding_init(&link->binding, &link->ctx, &link->config);
	err = ipor_dest_table_init(&link->dests, &link->binding);
	if (err)
		return err;

	err = ipor_ud_choose(&link->ud, ipor_port_ud_device(link->ctx.port),
			     &link->ctx, &link->config,
			     parent ? &parent->ud : NULL, extack);
	if (err)
		goto exit_ud;

	err = ipor_io_init(&link->io, &link->ctx, &link->config);
	if (err)
		goto exit_ud;

	err = ipor_ud_init(&link->ud, &link->io, &link->binding,
			   ipor_link_discovered);
	if (err) {
		NL_SET_ERR_MSG(extack,
			       "The device gave no completion queue or no UD queue pair");
		goto exit_ud;
	}

	ipor_groups_init(&link->groups, &link->dests, &link->ud);
	ipor_peers_init(&link->peers, &link->dests, &link->ud, &link->rc);
	err = ipor_rc_init(&link->rc, &link->ud, ipor_link_rc_event);
	if (err) {
		NL_SET_ERR_MSG(extack, "Cannot listen for connections");
		goto exit_ud;
	}
	ipor_link_set_rx_channels(link, link->ctx.dev->real_num_rx_queues);
	return 0;

exit_ud:
	ipor_ud_exit(&link->ud);
	ipor_io_exit(&link->io);
	ipor_dest_table_exit(&link->dests);
	return err;
}

/*
 * Under RTNL: create the link of a netdev that is not yet registered. The
 * caller then discards the link or, once the netdev is registered, publishes
 * it.
 */
struct ipor_link *ipor_link_create(struct net_device *dev,
				   const struct ipor_config *config,
				   ipor_changed_fn *changed,
				   struct netlink_ext_ack *extack)
{
	struct ipor_port_info info;
	struct ipor_link *link;
	int err;

	link = kzalloc(sizeof(*link), GFP_KERNEL);
	if (!link)
		return ERR_PTR(-ENOMEM);

	link->config = *config;
	link->changed = changed;
	err = ipor_select_port(&link->config, extack);
	if (err)
		goto free_link;

	err = ipor_ctx_init(&link->ctx, dev, &link->config, extack);
	if (err)
		goto free_link;

	err = ipor_link_init(link, extack);
	if (err)
		goto exit_ctx;

	netdev_hold(link->config.underlay, &link->underlay_tracker, GFP_KERNEL);
	ipor_port_info_guess(&link->binding, &info);
	ipor_link_set_address(link, &info);
	return link;

exit_ctx:
	ipor_ctx_exit(&link->ctx);
free_link:
	kfree(link);
	return ERR_PTR(err);
}

/* Under RTNL: free a link that was never published. */
void ipor_link_discard(struct ipor_link *link)
{
	ipor_rc_exit(&link->rc);
	ipor_ud_exit(&link->ud);
	ipor_io_exit(&link->io);
	ipor_dest_table_exit(&link->dests);
	netdev_put(link->config.underlay, &link->underlay_tracker);
	ipor_ctx_exit(&link->ctx);
	kfree(link);
}

/* Let events reach a link. RTNL has been held since ipor_link_create(). */
void ipor_link_publish(struct ipor_link *link)
{
	spin_lock(&ipor_links_lock);
	list_add_tail(&link->node, &ipor_links);
	spin_unlock(&ipor_links_lock);
}

/*
 * Free a published link whose netdev is unregistered. This waits for the
 * worker, so the caller must not hold RTNL.
 */
void ipor_link_destroy(struct ipor_link *link)
{
	spin_lock(&ipor_links_lock);
	list_del(&link->node);
	spin_unlock(&ipor_links_lock);

	ipor_rc_unlisten(&link->rc);
	ipor_fsm_exit(link);
	rtnl_lock();
	ipor_ud_exit(&link->ud);
	rtnl_unlock();
	ipor_link_discard(link);
}

/* Unregister the links on @ibdev, or else those over @underlay. */
void ipor_links_unregister(const struct ib_device *ibdev,
			   const struct net_device *underlay)
{
	struct ipor_link *link;
	LIST_HEAD(netdevs);

	ASSERT_RTNL();
	spin_lock(&ipor_links_lock);
	/* Before 5.18 Linux frees a batch in order, so children go first. */
	list_for_each_entry_reverse(link, &ipor_links, node)
		if (link->ctx.dev->reg_state == NETREG_REGISTERED &&
		    (ibdev ? link->ctx.ibdev == ibdev :
			     link->config.underlay == underlay))
			unregister_netdevice_queue(link->ctx.dev, &netdevs);
	spin_unlock(&ipor_links_lock);
	unregister_netdevice_many(&netdevs);
}
