// SPDX-License-Identifier: GPL-2.0
/* Multicast groups: joining them, and attaching to those that we listen to. */

#include "dest.h"
#include "roce.h"
#include "trace.h"

#define IPOR_MAX_GROUPS		4096
/* Senders stop early, so that they cannot crowd out the groups we listen to. */
#define IPOR_MAX_GROUPS_SENDING	2048
#define IPOR_SEND_ONLY_IDLE	(60 * HZ)

#define IPOR_BROADCAST_MASK	(IB_SA_MCMEMBER_REC_MGID |		\
				 IB_SA_MCMEMBER_REC_PORT_GID |		\
				 IB_SA_MCMEMBER_REC_PKEY |		\
				 IB_SA_MCMEMBER_REC_JOIN_STATE)

/* Any other join may create its group, in the broadcast group's image. */
#define IPOR_GROUP_MASK		(IPOR_BROADCAST_MASK |			\
				 IB_SA_MCMEMBER_REC_QKEY |		\
				 IB_SA_MCMEMBER_REC_MTU_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_MTU |		\
				 IB_SA_MCMEMBER_REC_TRAFFIC_CLASS |	\
				 IB_SA_MCMEMBER_REC_RATE_SELECTOR |	\
				 IB_SA_MCMEMBER_REC_RATE |		\
				 IB_SA_MCMEMBER_REC_SL |		\
				 IB_SA_MCMEMBER_REC_FLOW_LABEL |	\
				 IB_SA_MCMEMBER_REC_HOP_LIMIT)

struct ipor_group {
	struct ipor_dest		dest;		/* must be first */

	/* The worker's */
	struct ipor_join		join;
	bool				joined;		/* or asked to */
	bool				listening;	/* wanted as a full member */
	bool				attached;
	struct list_head		attached_node;
	unsigned int			epoch;
	union ib_gid			wire_gid;

	/* The last answer, under the link's lock */
	struct ib_sa_mcmember_rec	record;
	u16				sa_status;
};

static struct ipor_group *ipor_group_of(const struct ipor_dest *dest)
{
	return container_of(dest, struct ipor_group, dest);
}

/*
 * Make a group address into a key. The stack keeps addresses from before a
 * change of P_Key, and some DHCP clients leave it out.
 */
bool ipor_group_key(const struct ipor_link *link, struct ipor_addr *addr)
{
	addr->flags_qpn &= cpu_to_be32(IPOR_QPN_MASK);
	addr->gid.s6_addr16[IPOR_MGID_PKEY_WORD] = htons(link->view.pkey);
	return ipor_addr_qpn(addr) == IPOR_MULTICAST_QPN &&
	       ipv6_addr_is_multicast(&addr->gid);
}

/* Two MGIDs can hash to one IPv4 group, and a QP attaches to that only once. */
static bool ipor_group_has_attached_twin(const struct ipor_group *group)
{
	struct ipor_link *link = group->dest.link;
	struct ipor_group *other;

	if (!ipor_link_is_ipv4(link))
		return false;

	list_for_each_entry(other, &link->attached, attached_node)
		if (!memcmp(&other->wire_gid, &group->wire_gid, sizeof(group->wire_gid)))
			return true;
	return false;
}

static void ipor_group_detach_qp(struct ipor_group *group)
{
	if (!ipor_group_has_attached_twin(group))
		ib_detach_mcast(group->dest.link->qp, &group->wire_gid, group->dest.lid);
}

/* The device comes first: it may be full, and listening sends IGMP or MLD. */
static int ipor_group_attach(struct ipor_group *group)
{
	struct ipor_link *link = group->dest.link;
	int err = 0;

	if (!ipor_group_has_attached_twin(group))
		err = ib_attach_mcast(link->qp, &group->wire_gid, group->dest.lid);
	if (err)
		return err;

	if (ipor_link_is_roce(link))
		err = ipor_roce_listen(link, &group->wire_gid);
	if (err)
		ipor_group_detach_qp(group);
	else
		list_add(&group->attached_node, &link->attached);
	group->attached = !err;
	return err;
}

static void ipor_group_detach(struct ipor_group *group)
{
	struct ipor_link *link = group->dest.link;

	if (!group->attached)
		return;

	group->attached = false;
	list_del(&group->attached_node);
	ipor_group_detach_qp(group);
	if (ipor_link_is_roce(link))
		ipor_roce_unlisten(link, &group->wire_gid);
}

static struct ipor_ah *ipor_group_create_ah(struct ipor_group *group,
					    const struct ib_sa_mcmember_rec *record)
{
	struct ipor_link *link = group->dest.link;
	struct rdma_ah_attr attr = {
		.type = rdma_ah_find_type(link->ibdev, link->port),
	};

	rdma_ah_set_port_num(&attr, link->port);
	rdma_ah_set_dlid(&attr, group->dest.lid);
	rdma_ah_set_sl(&attr, record->sl);
	rdma_ah_set_static_rate(&attr, record->rate);
	rdma_ah_set_grh(&attr, &group->wire_gid, be32_to_cpu(record->flow_label),
			0, record->hop_limit, record->traffic_class);
	if (ipor_link_is_roce(link)) {
		attr.grh.sgid_attr = link->view.gid_attr;
		attr.grh.sgid_index = link->view.gid_attr->index;
		/* IP would drop a packet with the 0 that suits a subnet. */
		attr.grh.hop_limit = record->hop_limit ?: 1;
		ipor_roce_group_mac(&group->wire_gid, attr.roce.dmac);
	}
	return ipor_ah_create(link, &attr);
}

static int ipor_group_use(struct ipor_group *group,
			  const struct ib_sa_mcmember_rec *record)
{
	struct ipor_link *link = group->dest.link;
	u16 mlid = ipor_link_is_roce(link) ? 0 : be16_to_cpu(record->mlid);
	struct ipor_ah *ah;

	if (mlid != group->dest.lid)
		ipor_group_detach(group);
	WRITE_ONCE(group->dest.lid, mlid);
	memcpy(&group->wire_gid, &group->dest.key.gid, sizeof(group->wire_gid));
	ipor_roce_map_group(link, &group->wire_gid);

	ah = ipor_group_create_ah(group, record);
	if (!ah)
		return -ENOMEM;

	ipor_dest_set_ah(&group->dest, ah);
	if (!group->listening || group->attached || !ipor_group_attach(group))
		return 0;

	if (!group->dest.unapplied && net_ratelimit())
		netdev_warn(link->dev, "the device has no room for group %pI6c\n",
			    &group->dest.key.gid);
	return -ENOMEM;
}

static void ipor_group_leave(struct ipor_group *group)
{
	struct ipor_link *link = group->dest.link;

	if (!group->joined)
		return;

	link->fabric->leave(&group->join);
	group->joined = false;
	group->dest.unapplied = false;
	ipor_turn_end(&group->dest);
	/* No answer can come now, and one that did is void. */
	group->dest.answered = false;
}

static void ipor_group_settle(struct ipor_group *group, bool granted, int err, u16 sa_status)
{
	struct ipor_link *link = group->dest.link;

	trace_ipor_join(link->dev, &group->dest.key, err);
	if (err && err != -ENETRESET && !group->dest.unapplied)
		ipor_count(link, IPOR_JOIN_FAILURES);
	/* What this host lacks, joining again would not bring. */
	group->dest.unapplied = granted && err == -ENOMEM;
	if (err && !group->dest.unapplied)
		ipor_group_leave(group);
	ipor_dest_settle(&group->dest, err);
	if (group == link->broadcast)
		ipor_state_joined(link, err, sa_status);
}

static void ipor_group_join(struct ipor_group *group, u8 join_state)
{
	struct ib_sa_mcmember_rec *request = &group->join.request;
	struct ipor_link *link = group->dest.link;
	int err;

	if (group == link->broadcast) {
		memset(request, 0, sizeof(*request));
		group->join.mask = IPOR_BROADCAST_MASK;
	} else {
		*request = link->record;
		request->mlid = 0;
		request->mtu_selector = IB_SA_EQ;
		request->rate_selector = IB_SA_EQ;
		group->join.mask = IPOR_GROUP_MASK;
	}
	memcpy(&request->mgid, &group->dest.key.gid, sizeof(request->mgid));
	request->port_gid = link->view.gid;
	request->pkey = cpu_to_be16(link->view.pkey);
	request->join_state = join_state;
	group->join.link = link;

	ipor_count(link, IPOR_JOINS);
	err = link->fabric->join(&group->join);
	group->joined = !err;
	if (err)
		ipor_group_settle(group, false, err, 0);
}

void ipor_join_done(struct ipor_join *join, int err, u16 sa_status,
		    const struct ib_sa_mcmember_rec *record)
{
	struct ipor_group *group = container_of(join, struct ipor_group, join);

	spin_lock_bh(&join->link->lock);
	if (!err)
		group->record = *record;
	group->sa_status = sa_status;
	ipor_dest_post_answer(&group->dest, err);
	spin_unlock_bh(&join->link->lock);
}

static void ipor_group_take_answer(struct ipor_group *group)
{
	struct ipor_link *link = group->dest.link;
	struct ib_sa_mcmember_rec record;
	bool answered, granted;
	u16 sa_status;
	int err;

	spin_lock_bh(&link->lock);
	answered = group->dest.answered;
	group->dest.answered = false;
	err = group->dest.answer;
	record = group->record;
	sa_status = group->sa_status;
	spin_unlock_bh(&link->lock);
	if (!answered && !(group->dest.unapplied && ipor_dest_may_retry(&group->dest)))
		return;

	granted = !err;
	if (!err && group == link->broadcast)
		err = ipor_state_adopt(link, &record);
	if (!err)
		err = ipor_group_use(group, &record);
	ipor_group_settle(group, granted, err, sa_status);
}

static void ipor_group_service(struct ipor_dest *dest)
{
	struct ipor_group *group = ipor_group_of(dest);
	u8 join_state = group->listening ? IPOR_JOIN_FULL : IPOR_JOIN_SEND_ONLY;
	bool has_ah;

	if (group->join.request.join_state != join_state)
		ipor_group_leave(group);
	ipor_group_take_answer(group);

	has_ah = rcu_access_pointer(dest->ah);
	if (has_ah)
		ipor_dest_resend(dest);
	if (!group->joined &&
	    (group->listening || has_ah || !skb_queue_empty_lockless(&dest->held)) &&
	    ipor_dest_begin_asking(dest))
		ipor_group_join(group, join_state);
}

static bool ipor_group_expired(const struct ipor_dest *dest)
{
	return !ipor_group_of(dest)->listening &&
	       ipor_dest_idle_for(dest, IPOR_SEND_ONLY_IDLE);
}

static void ipor_group_describe(const struct ipor_dest *dest, struct ipor_dest_info *info)
{
	info->send_only = !READ_ONCE(ipor_group_of(dest)->listening);
}

static void ipor_group_retire(struct ipor_dest *dest)
{
	ipor_group_detach(ipor_group_of(dest));
	ipor_group_leave(ipor_group_of(dest));
}

static const struct ipor_dest_ops ipor_group_ops = {
	.service	= ipor_group_service,
	.expired	= ipor_group_expired,
	.describe	= ipor_group_describe,
	.retire		= ipor_group_retire,
};

struct ipor_dest *ipor_group_create_for_sending(struct ipor_link *link,
						const struct ipor_addr *key)
{
	return ipor_dest_create(link, key, &ipor_group_ops,
				sizeof(struct ipor_group), IPOR_MAX_GROUPS_SENDING);
}

static struct ipor_group *ipor_group_listen(struct ipor_link *link,
					    const struct ipor_addr *key)
{
	struct ipor_group *group;
	struct ipor_dest *dest;

	dest = rhashtable_lookup_fast(&link->dests, key, ipor_dest_params) ?:
	       ipor_dest_create(link, key, &ipor_group_ops, sizeof(*group),
				IPOR_MAX_GROUPS);
	if (IS_ERR(dest))
		return ERR_CAST(dest);

	group = ipor_group_of(dest);
	group->epoch = link->groups_epoch;
	if (!group->listening) {
		WRITE_ONCE(group->listening, true);
		ipor_dest_poke(dest);
	}
	return group;
}

int ipor_groups_start(struct ipor_link *link)
{
	struct ipor_group *group;
	struct ipor_addr key;

	ipor_addr_set_broadcast(&key, link->view.pkey);
	memcpy(&link->broadcast_gid, &key.gid, sizeof(link->broadcast_gid));
	ipor_roce_map_group(link, &link->broadcast_gid);
	INIT_LIST_HEAD(&link->attached);

	group = ipor_group_listen(link, &key);
	if (IS_ERR(group))
		return PTR_ERR(group);

	link->broadcast = group;
	return 0;
}

/* With umcast, a group that a program has joined through rdma_cm is left to it. */
static bool ipor_group_is_ceded(struct ipor_link *link, const struct ipor_addr *key)
{
	struct ib_sa_mcmember_rec record;
	union ib_gid mgid;

	memcpy(&mgid, &key->gid, sizeof(mgid));
	return READ_ONCE(link->umcast) &&
	       !rhashtable_lookup_fast(&link->dests, key, ipor_dest_params) &&
	       !ib_sa_get_mcmember_rec(link->ibdev, link->port, &mgid, &record);
}

/* Listen to the netdev's multicast list. Returns false if memory ran out. */
static bool ipor_groups_listen_all(struct ipor_link *link)
{
	struct netdev_hw_addr *hw_addr;
	bool complete = true;
	struct ipor_addr key;
	int err;

	netif_addr_lock_bh(link->dev);
	netdev_for_each_mc_addr(hw_addr, link->dev) {
		memcpy(&key, hw_addr->addr, sizeof(key));
		if (!ipor_group_key(link, &key) || ipor_group_is_ceded(link, &key))
			continue;

		err = PTR_ERR_OR_ZERO(ipor_group_listen(link, &key));
		if (err == -ENOSPC)
			ipor_count(link, IPOR_GROUPS_OVER_LIMIT);
		else if (err)
			complete = false;
	}
	netif_addr_unlock_bh(link->dev);
	return complete;
}

void ipor_groups_sync(struct ipor_link *link)
{
	/* This walks every group, so the more there are, the more changes it awaits. */
	unsigned long pause = READ_ONCE(link->groups.count) * HZ / IPOR_MAX_GROUPS;
	struct ipor_group *group, *next;
	LIST_HEAD(unwanted);

	if (!ipor_rested(link, link->groups_synced, pause))
		return;

	link->groups_synced = jiffies;
	link->broadcast->epoch = ++link->groups_epoch;
	link->groups_stale = !ipor_groups_listen_all(link);
	if (link->groups_stale)
		ipor_run_by(link, jiffies + HZ);

	spin_lock_bh(&link->lock);
	list_for_each_entry_safe(group, next, &link->groups.head, dest.node)
		if (group->listening && group->epoch != link->groups_epoch)
			ipor_dest_condemn(&group->dest, &unwanted);
	spin_unlock_bh(&link->lock);

	ipor_dests_remove(&unwanted);
}
