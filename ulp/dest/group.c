// SPDX-License-Identifier: GPL-2.0
/* Multicast groups: joining them, and attaching to those that we listen to. */

#include "dest/group.h"
#include "trace.h"

#define IPOR_SEND_ONLY_IDLE	(60 * HZ)

struct ipor_group {
	struct ipor_dest	dest;

	/* The worker's */
	struct ipor_join	join;
	bool			started;	/* needs ipor_join_end() */
	/* The join was granted, but local set-up failed and will be retried. */
	bool			unapplied;
	bool			listening;	/* wanted as a full member */
	bool			attached;
	struct list_head	attached_node;
	unsigned int		epoch;
	struct ipor_mcast	mcast;

	/* Under the table's lock */
	bool			answered;
	struct ipor_join_answer	answer;
};

static struct ipor_group *ipor_group_of(const struct ipor_dest *dest)
{
	return container_of(dest, struct ipor_group, dest);
}

static struct ipor_groups *ipor_groups_of(const struct ipor_group *group)
{
	return container_of(group->dest.list, struct ipor_groups, list);
}

/*
 * Make @addr into a key, or return false if it is no group's. The stack keeps
 * addresses from before a change of P_Key, and some DHCP clients leave it out.
 */
static bool ipor_group_key(const struct ipor_groups *groups,
			   struct ipor_addr *addr)
{
	u16 pkey = groups->binding->port_info.pkey;

	addr->flags_qpn &= cpu_to_be32(IPOR_QPN_MASK);
	addr->gid.s6_addr16[IPOR_MGID_PKEY_WORD] = htons(pkey);
	return ipor_addr_qpn(addr) == IPOR_MULTICAST_QPN &&
	       ipv6_addr_is_multicast(&addr->gid);
}

/* UD attaches only once to an address that several groups map to. */
static bool ipor_group_shares_attachment(const struct ipor_group *group)
{
	struct ipor_groups *groups = ipor_groups_of(group);
	const union ib_gid *gid = &group->mcast.gid;
	struct ipor_group *other;

	if (!ipor_mcast_may_collide(groups->binding))
		return false;

	list_for_each_entry(other, &groups->attached, attached_node)
		if (!memcmp(&other->mcast.gid, gid, sizeof(*gid)))
			return true;
	return false;
}

/* UD comes first: the device may be full, and listening sends IGMP or MLD. */
static int ipor_group_attach(struct ipor_group *group)
{
	struct ipor_groups *groups = ipor_groups_of(group);
	bool shared = ipor_group_shares_attachment(group);
	int err;

	err = shared ? 0 : ipor_ud_attach(groups->ud, &group->mcast);
	if (err)
		return err;

	err = ipor_mcast_listen(groups->binding, &group->mcast);
	if (err) {
		if (!shared)
			ipor_ud_detach(groups->ud, &group->mcast);
		return err;
	}

	list_add(&group->attached_node, &groups->attached);
	group->attached = true;
	return 0;
}

static void ipor_group_detach(struct ipor_group *group)
{
	struct ipor_groups *groups = ipor_groups_of(group);

	if (!group->attached)
		return;

	group->attached = false;
	list_del(&group->attached_node);
	if (!ipor_group_shares_attachment(group))
		ipor_ud_detach(groups->ud, &group->mcast);
	ipor_mcast_unlisten(groups->binding, &group->mcast);
}

static int ipor_group_apply(struct ipor_group *group,
			    const struct ib_sa_mcmember_rec *record)
{
	const struct ipor_binding *binding = ipor_groups_of(group)->binding;
	const struct in6_addr *mgid = &group->dest.key.gid;
	struct ipor_mcast mcast;
	struct ipor_ah *ah;
	int err;

	mcast = ipor_mcast_map(binding, mgid, record->mlid);
	if (mcast.lid != group->mcast.lid)
		ipor_group_detach(group);
	group->mcast = mcast;

	ah = ipor_mcast_create_ah(binding, &mcast, record);
	if (IS_ERR(ah))
		return PTR_ERR(ah);

	ipor_dest_set_ah(&group->dest, ah, mcast.lid);
	if (!group->listening || group->attached)
		return 0;

	err = ipor_group_attach(group);
	if (err && !group->unapplied && net_ratelimit())
		netdev_warn(binding->ctx->dev,
			    "the device has no room for group %pI6c\n", mgid);
	return err;
}

static void ipor_group_leave(struct ipor_group *group)
{
	if (!group->started)
		return;

	ipor_join_end(&group->join);
	group->started = false;
	group->unapplied = false;
	ipor_dest_cancel_request(&group->dest);
	/* No answer can come now, and one that did is void. */
	group->answered = false;
}

static void ipor_group_answered(struct ipor_join *join, int err, u16 sa_status,
				const struct ib_sa_mcmember_rec *record)
{
	struct ipor_group *group = container_of(join, struct ipor_group, join);
	struct ipor_dest_table *table = group->dest.list->table;

	spin_lock_bh(&table->lock);
	group->answered = true;
	group->answer.err = err;
	group->answer.sa_status = sa_status;
	group->answer.refusal = join->refusal;
	if (!err)
		group->answer.record = *record;
	ipor_dest_schedule_locked(&group->dest);
	spin_unlock_bh(&table->lock);
}

/* Fetch a new answer, or an unapplied one whose backoff is over. */
static bool ipor_group_poll(struct ipor_group *group,
			    struct ipor_join_answer *answer)
{
	struct ipor_dest_table *table = group->dest.list->table;
	bool answered;

	spin_lock_bh(&table->lock);
	answered = group->answered;
	group->answered = false;
	*answer = group->answer;
	spin_unlock_bh(&table->lock);
	return answered ||
	       (group->unapplied && ipor_dest_may_retry(&group->dest));
}

/* @err is a local failure to use a granted @answer, or 0 so far. */
static enum ipor_error
ipor_group_complete(struct ipor_group *group,
		    const struct ipor_join_answer *answer, int err)
{
	struct ipor_ctx *ctx = group->dest.list->table->ctx;
	enum ipor_error error = IPOR_ERROR_NO_RESOURCES;

	err = answer->err ?: err ?: ipor_group_apply(group, &answer->record);
	trace_ipor_join(ctx->dev, &group->dest.key, err);
	if (!err) {
		group->unapplied = false;
		ipor_dest_succeed(&group->dest);
		return IPOR_ERROR_NONE;
	}

	if (answer->err)
		error = ipor_fabric_error(err);
	else if (err == -EMSGSIZE)
		error = IPOR_ERROR_MTU_TOO_LARGE;
	if (error && !group->unapplied)
		ipor_count(ctx, IPOR_STAT_JOIN_FAILURES);

	/* Joining again would not bring what this host lacks. */
	group->unapplied = !answer->err && error == IPOR_ERROR_NO_RESOURCES;
	if (!group->unapplied)
		ipor_group_leave(group);
	ipor_dest_fail(&group->dest, error);
	return error;
}

static void ipor_group_service(struct ipor_dest *dest)
{
	struct ipor_group *group = ipor_group_of(dest);
	u8 join_state = group->listening ? IPOR_JOIN_FULL : IPOR_JOIN_SEND_ONLY;
	bool broadcast = group == ipor_groups_of(group)->broadcast;
	struct ipor_join_answer answer;
	int err;

	if (group->join.request.join_state != join_state)
		ipor_group_leave(group);
	if (!broadcast && ipor_group_poll(group, &answer))
		ipor_group_complete(group, &answer, 0);
	/* The worker's next run calls ipor_broadcast_poll(). */
	if (broadcast && group->unapplied && ipor_dest_may_retry(dest))
		ipor_wake(dest->list->table->ctx, IPOR_EVENT_QUEUED);
	if (ipor_dest_is_resolved(dest))
		ipor_dest_resend(dest);

	if (group->started || ipor_dest_is_requesting(dest))
		return;
	if (!group->listening && !ipor_dest_is_resolved(dest) &&
	    !ipor_dest_holds_packets(dest))
		return;
	if (!ipor_dest_begin_request(dest, IPOR_REQUEST_GROUP))
		return;

	err = ipor_join_start(&group->join, &dest->key.gid, broadcast,
			      join_state);
	group->started = !err;
	if (err)
		ipor_group_answered(&group->join, err, 0, NULL);
}

static bool ipor_group_expired(const struct ipor_dest *dest)
{
	return !ipor_group_of(dest)->listening &&
	       ipor_dest_idle_for(dest, IPOR_SEND_ONLY_IDLE);
}

static void ipor_group_describe(const struct ipor_dest *dest,
				struct ipor_dest_info *info)
{
	info->send_only = !READ_ONCE(ipor_group_of(dest)->listening);
}

static void ipor_group_release(struct ipor_dest *dest)
{
	ipor_group_detach(ipor_group_of(dest));
	ipor_group_leave(ipor_group_of(dest));
}

static const struct ipor_dest_ops ipor_group_ops = {
	.service	= ipor_group_service,
	.expired	= ipor_group_expired,
	.describe	= ipor_group_describe,
	.release	= ipor_group_release,
};

/* Under RCU: find a group, or add it if there is room. */
static struct ipor_dest *ipor_group_get(struct ipor_groups *groups,
					const struct ipor_addr *key,
					bool send_only)
{
	struct ipor_dest *dest = ipor_dest_find(groups->list.table, key);
	struct ipor_group *group;
	unsigned int limit;

	if (likely(dest))
		return dest;

	/* Send-only groups stop early, and so crowd out none we listen to. */
	limit = ipor_dest_list_allowed(&groups->list);
	if (send_only)
		limit /= 2;

	group = kzalloc(sizeof(*group), GFP_ATOMIC | __GFP_NOWARN);
	if (!group)
		return ERR_PTR(-ENOMEM);

	group->join.binding = groups->binding;
	group->join.done = ipor_group_answered;
	return ipor_dest_add(&groups->list, &group->dest, key, limit);
}

/**
 * ipor_group_send() - send a packet to a group, joining that first if need be
 * @groups: the link's groups
 * @queue: the queue
 * @skb: the packet
 * @addr: from the packet's link header
 *
 * Context: RCU, and the queue's transmit lock.
 */
void ipor_group_send(struct ipor_groups *groups, struct ipor_queue *queue,
		     struct sk_buff *skb, const struct ipor_addr *addr)
{
	struct ipor_dest *dest = ERR_PTR(-EINVAL);
	struct ipor_addr key = *addr;
	struct ipor_ah *ah;

	if (ipor_group_key(groups, &key))
		dest = ipor_dest_find_for(groups->list.table, queue, &key);
	if (unlikely(!dest))
		dest = ipor_group_get(groups, &key, true);
	ah = ipor_dest_prepare_send(queue->ctx, dest, skb);
	if (unlikely(!ah))
		return;

	if (ipor_dest_holds_flow(dest, skb))
		ipor_dest_hold(dest, skb);
	else
		ipor_ud_send(groups->ud, queue, skb, ah, IPOR_MULTICAST_QPN);
}

static struct ipor_group *ipor_group_listen(struct ipor_groups *groups,
					    const struct ipor_addr *key)
{
	struct ipor_group *group;
	struct ipor_dest *dest;

	/* Only this worker removes groups, so the result outlasts RCU. */
	rcu_read_lock();
	dest = ipor_group_get(groups, key, false);
	rcu_read_unlock();
	if (IS_ERR(dest))
		return ERR_CAST(dest);

	group = ipor_group_of(dest);
	group->epoch = groups->epoch;
	if (!group->listening) {
		WRITE_ONCE(group->listening, true);
		ipor_dest_schedule(dest);
	}
	return group;
}

/* Is this a group that a program has joined, and that umcast leaves to it? */
static bool ipor_group_is_user_joined(struct ipor_groups *groups,
				      const struct ipor_addr *key)
{
	const struct ipor_port *port = groups->binding->ctx->port;
	struct ib_sa_mcmember_rec record;
	union ib_gid mgid;

	memcpy(&mgid, &key->gid, sizeof(mgid));
	return ipor_groups_umcast(groups) &&
	       !rhashtable_lookup_fast(&groups->list.table->hash, key,
				       ipor_dest_params) &&
	       !ib_sa_get_mcmember_rec(port->ibdev, port->num, &mgid, &record);
}

/* Listen to the netdev's multicast list. Returns false if any is left out. */
static bool ipor_groups_listen_all(struct ipor_groups *groups)
{
	struct ipor_ctx *ctx = groups->binding->ctx;
	struct netdev_hw_addr *hw_addr;
	bool complete = true;
	struct ipor_addr key;
	int err;

	netif_addr_lock_bh(ctx->dev);
	netdev_for_each_mc_addr(hw_addr, ctx->dev) {
		memcpy(&key, hw_addr->addr, sizeof(key));
		if (!ipor_group_key(groups, &key) ||
		    ipor_group_is_user_joined(groups, &key))
			continue;

		err = PTR_ERR_OR_ZERO(ipor_group_listen(groups, &key));
		if (err == -ENOSPC)
			ipor_count(ctx, IPOR_STAT_GROUPS_OVER_LIMIT);
		if (err)
			complete = false;
	}
	netif_addr_unlock_bh(ctx->dev);
	return complete;
}

static bool ipor_group_is_unwanted(const struct ipor_dest *dest)
{
	const struct ipor_group *group = ipor_group_of(dest);

	return group->listening && group->epoch != ipor_groups_of(group)->epoch;
}

static void ipor_groups_sync(struct ipor_groups *groups)
{
	struct ipor_worker *worker = &groups->binding->ctx->worker;
	unsigned long interval;

	/* A sync walks every group, so with many it runs less often. */
	interval = ipor_dest_count(&groups->list) * HZ / IPOR_MAX_DESTS;
	if (!ipor_worker_elapsed(worker, groups->synced_at, interval))
		return;

	groups->synced_at = jiffies;
	groups->broadcast->epoch = ++groups->epoch;
	groups->stale = !ipor_groups_listen_all(groups);
	if (groups->stale)
		ipor_worker_run_by(worker, jiffies + HZ);
	ipor_dest_list_prune(&groups->list, 0, ipor_group_is_unwanted);
}

/**
 * ipor_groups_service() - follow the netdev's multicast list, and drop idle
 *	groups
 * @groups: the link's groups
 * @rx_mode_changed: whether that list may have changed
 * @live: whether the link is, so that other groups can be joined
 *
 * Context: The worker, while the link is bound.
 */
void ipor_groups_service(struct ipor_groups *groups, bool rx_mode_changed,
			 bool live)
{
	groups->stale |= rx_mode_changed;
	if (groups->stale && live)
		ipor_groups_sync(groups);
	ipor_dest_list_expire(&groups->list);
}

/**
 * ipor_broadcast_poll() - fetch an answer to the broadcast join
 * @groups: the link's groups
 * @answer: gets it
 *
 * The link must build UD from the record before the group can use it. So the
 * answer waits until ipor_broadcast_complete() brings it back.
 *
 * Context: The worker, while the link is bound.
 * Return: false if there is none.
 */
bool ipor_broadcast_poll(struct ipor_groups *groups,
			 struct ipor_join_answer *answer)
{
	return ipor_group_poll(groups->broadcast, answer);
}

/**
 * ipor_broadcast_complete() - attach to the broadcast group, or have it try
 *	again
 * @groups: the link's groups
 * @answer: from ipor_broadcast_poll()
 * @err: 0, or why the link cannot use a record that was granted
 *
 * Context: The worker.
 * Return: what went wrong. A lost membership counts as no error.
 */
enum ipor_error ipor_broadcast_complete(struct ipor_groups *groups,
					const struct ipor_join_answer *answer,
					int err)
{
	return ipor_group_complete(groups->broadcast, answer, err);
}

/**
 * ipor_groups_start() - start to join the broadcast group
 * @groups: the link's groups
 *
 * Context: The worker, once the link is bound.
 * Return: 0, or a negative errno.
 */
int ipor_groups_start(struct ipor_groups *groups)
{
	struct ipor_group *group;
	struct ipor_addr key;

	ipor_addr_set_broadcast(&key, groups->binding->port_info.pkey);
	group = ipor_group_listen(groups, &key);
	if (IS_ERR(group))
		return PTR_ERR(group);

	groups->broadcast = group;
	groups->stale = true;
	return 0;
}

/**
 * ipor_groups_stop() - leave all groups
 * @groups: the link's groups
 *
 * Context: The worker, while the link is not live.
 */
void ipor_groups_stop(struct ipor_groups *groups)
{
	ipor_dest_list_prune(&groups->list, 0, NULL);
	groups->broadcast = NULL;
}

/**
 * ipor_groups_init() - set an empty list of groups up
 * @groups: the link's groups
 * @table: the link's destinations
 * @ud: the link's UD
 */
void ipor_groups_init(struct ipor_groups *groups, struct ipor_dest_table *table,
		      struct ipor_ud *ud)
{
	ipor_dest_list_init(&groups->list, table, &ipor_group_ops);
	groups->binding = ud->binding;
	groups->ud = ud;
	INIT_LIST_HEAD(&groups->attached);
}
