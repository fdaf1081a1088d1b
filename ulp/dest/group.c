// SPDX-License-Identifier: GPL-2.0
/* Multicast groups: joining them, and attaching to those that we listen to. */

#include "dest/group.h"
#include "dest/request.h"
#include "trace.h"

/**
 * struct ipor_group - a group that a link listens or sends to
 * @dest: has the address handle of the last join that was granted
 * @request: the join's tries. A granted one lasts as long as the membership.
 * @answer: the fabric's last, under the lock of @request
 * @join: the current try
 * @listening: the group is wanted as a full member
 * @attached_node: in the link's list, while UD is attached to @mcast
 * @epoch: of the last sync that found the group in the netdev's list
 * @mcast: the group as the device knows it
 *
 * The worker writes the fields from @join on.
 */
struct ipor_group {
	struct ipor_dest	dest;
	struct ipor_request	request;
	struct ipor_join_answer	answer;

	struct ipor_join	join;
	bool			listening;
	struct list_head	attached_node;
	unsigned int		epoch;
	struct ipor_mcast	mcast;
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
	return 0;
}

static void ipor_group_detach(struct ipor_group *group)
{
	struct ipor_groups *groups = ipor_groups_of(group);

	if (list_empty(&group->attached_node))
		return;

	list_del_init(&group->attached_node);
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
	if (!group->listening || !list_empty(&group->attached_node))
		return 0;

	err = ipor_group_attach(group);
	if (err && !group->request.unapplied && net_ratelimit())
		netdev_warn(binding->ctx->dev,
			    "the device has no room for group %pI6c\n", mgid);
	return err;
}

static void ipor_group_leave(struct ipor_group *group)
{
	ipor_join_end(&group->join);
	ipor_request_end(&group->request);
}

static void ipor_group_answered(struct ipor_join *join, int err, u16 sa_status,
				const struct ib_sa_mcmember_rec *record)
{
	struct ipor_group *group = container_of(join, struct ipor_group, join);

	spin_lock_bh(&group->request.lock);
	group->answer.err = err;
	group->answer.sa_status = sa_status;
	group->answer.cause = join->cause;
	if (!err)
		group->answer.record = *record;
	spin_unlock_bh(&group->request.lock);
	ipor_request_answered(&group->request);
}

static bool ipor_group_poll(struct ipor_group *group,
			    struct ipor_join_answer *answer)
{
	if (!ipor_request_poll(&group->request))
		return false;

	spin_lock_bh(&group->request.lock);
	*answer = group->answer;
	spin_unlock_bh(&group->request.lock);
	return true;
}

/* @err is a local failure to use a granted @answer, or 0 so far. */
static enum ipor_error
ipor_group_complete(struct ipor_group *group,
		    const struct ipor_join_answer *answer, int err)
{
	struct ipor_dest *dest = &group->dest;
	enum ipor_error error;

	if (!answer->err && !err)
		err = ipor_group_apply(group, &answer->record);
	trace_ipor_join(dest->list->table->ctx->dev, &dest->key,
			answer->err ? answer->err : err);

	error = ipor_request_complete(&group->request, answer->err, err);
	if (!answer->err && !err) {
		ipor_request_reset_backoff(&group->request);
		return IPOR_ERROR_NONE;
	}

	/* Any older address handle stays in use until the next try. */
	if (!group->request.unapplied)
		ipor_group_leave(group);
	ipor_dest_set_error(dest, error);
	if (!ipor_dest_is_resolved(dest))
		ipor_dest_drop_held(dest);
	return error;
}

static void ipor_group_service(struct ipor_dest *dest)
{
	struct ipor_group *group = ipor_group_of(dest);
	u8 join_state = group->listening ? IPOR_JOIN_FULL : IPOR_JOIN_SEND_ONLY;
	bool broadcast = group == ipor_groups_of(group)->broadcast;
	struct ipor_join_answer answer;

	if (group->join.request.join_state != join_state)
		ipor_group_leave(group);
	/* The link polls for its broadcast group, in each run of the worker. */
	if (!broadcast && ipor_group_poll(group, &answer))
		ipor_group_complete(group, &answer, 0);
	if (ipor_dest_is_resolved(dest))
		ipor_dest_resend(dest);

	if (!group->listening && !ipor_dest_is_resolved(dest) &&
	    !ipor_dest_holds_packets(dest))
		return;
	if (ipor_request_begin(&group->request, dest, IPOR_REQUEST_GROUP))
		ipor_join_start(&group->join, &dest->key.gid, broadcast,
				join_state);
}

static void ipor_group_expire(struct ipor_dest *dest)
{
	if (!ipor_group_of(dest)->listening &&
	    ipor_dest_idle_for(dest, IPOR_SEND_ONLY_IDLE))
		ipor_dest_remove(dest);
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
	.expire		= ipor_group_expire,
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

	spin_lock_init(&group->request.lock);
	INIT_LIST_HEAD(&group->attached_node);
	group->join.binding = groups->binding;
	group->join.done = ipor_group_answered;
	return ipor_dest_add(&groups->list, &group->dest, key, limit);
}

/*
 * Under RCU and the transmit lock of @queue: send @skb to the group that its
 * header names, joining that first if need be.
 */
void ipor_group_send(struct ipor_groups *groups, struct ipor_queue *queue,
		     struct sk_buff *skb)
{
	struct ipor_dest *dest = ERR_PTR(-EINVAL);
	struct ipor_addr key;
	struct ipor_ah *ah;

	memcpy(&key, skb->data, sizeof(key));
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

static void ipor_group_remove_if_unwanted(struct ipor_dest *dest)
{
	const struct ipor_group *group = ipor_group_of(dest);

	if (group->listening && group->epoch != ipor_groups_of(group)->epoch)
		ipor_dest_remove(dest);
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
	ipor_dest_list_for_each(&groups->list, ipor_group_remove_if_unwanted);
}

/*
 * In each run of a bound link's worker: drop idle groups and, once the link is
 * @live, follow the netdev's multicast list.
 */
void ipor_groups_service(struct ipor_groups *groups, bool rx_mode_changed,
			 bool live)
{
	groups->stale |= rx_mode_changed;
	if (groups->stale && live)
		ipor_groups_sync(groups);
	ipor_dest_list_expire(&groups->list, false);
}

static void ipor_group_retry_soon(struct ipor_dest *dest)
{
	struct ipor_request *request = &ipor_group_of(dest)->request;

	if (ipor_backoff_is_over(&request->backoff))
		return;

	/* All hosts get the SM's event at once, so a jittered pause remains. */
	ipor_request_reset_backoff(request);
	ipor_request_back_off(request, dest, IPOR_BACKOFF_SILENT);
}

/* In the worker: shorten all backoffs, since the subnet has changed. */
void ipor_groups_retry_soon(struct ipor_groups *groups)
{
	ipor_dest_list_for_each(&groups->list, ipor_group_retry_soon);
}

/*
 * In a bound link's worker: fetch an answer to the broadcast join, if there is
 * one. The link must build UD from the record before the group can use it, and
 * then brings the answer back to ipor_broadcast_complete().
 */
bool ipor_broadcast_poll(struct ipor_groups *groups,
			 struct ipor_join_answer *answer)
{
	return ipor_group_poll(groups->broadcast, answer);
}

/*
 * Attach to the broadcast group, or have it try again. @err is 0, or why the
 * link cannot use a record that was granted. A lost membership is no error.
 */
enum ipor_error ipor_broadcast_complete(struct ipor_groups *groups,
					const struct ipor_join_answer *answer,
					int err)
{
	return ipor_group_complete(groups->broadcast, answer, err);
}

/* In the worker, once the link is bound: start to join the broadcast group. */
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

/* In the worker, while the link is not live: leave all groups. */
void ipor_groups_stop(struct ipor_groups *groups)
{
	ipor_dest_list_for_each(&groups->list, ipor_dest_remove);
	groups->broadcast = NULL;
}

void ipor_groups_init(struct ipor_groups *groups, struct ipor_dest_table *table,
		      struct ipor_ud *ud)
{
	ipor_dest_list_init(&groups->list, table, &ipor_group_ops);
	groups->binding = ud->binding;
	groups->ud = ud;
	INIT_LIST_HEAD(&groups->attached);
}
