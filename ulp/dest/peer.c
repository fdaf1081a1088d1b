// SPDX-License-Identifier: GPL-2.0
/* Unicast peers: sending to them, following their paths, forgetting them. */

#include <linux/hash.h>

#include "dest/path.h"
#include "dest/peer.h"
#include "io/ip.h"

enum ipor_peer_flag {
	IPOR_PEER_CHECK,	/* it has used a path that is due for a query */
	IPOR_PEER_HURRIED,	/* it has sent ARP while that query was due */
	IPOR_PEER_NEEDED,	/* more has waited for it than an ARP reply */
	IPOR_PEER_REVIVED,	/* it has sent ARP since a connection failed */
};

/**
 * struct ipor_peer - a QPN on a remote port
 * @dest: has the address handle that the peer last read from @path
 * @path: set once by the worker, and NULL until then
 * @flags: bits of &enum ipor_peer_flag, which any context sets for the worker
 * @solicited_at: when it was last sent ARP or neighbour discovery
 * @revived_at: when %IPOR_PEER_REVIVED was last set
 * @path_mtu: from @record, for any context
 * @first_ip: the next hop of its first packet, or zeroes
 * @addr_flags: the first byte of its link address, as last seen
 * @record: the worker's copy of the answer, which connections are made by
 * @rc: its connections
 * @conns: for @rc
 */
struct ipor_peer {
	struct ipor_dest	dest;
	struct ipor_path	*path;
	unsigned long		flags;
	unsigned long		solicited_at;
	unsigned long		revived_at;
	u32			path_mtu;
	struct in6_addr		first_ip;
	u8			addr_flags;
	struct sa_path_rec	record;

	struct ipor_rc_peer	rc;
	struct ipor_conn __rcu	*conns[];
};

static struct ipor_peer *ipor_peer_of(const struct ipor_dest *dest)
{
	return container_of(dest, struct ipor_peer, dest);
}

static struct ipor_peers *ipor_peers_of(const struct ipor_peer *peer)
{
	return container_of(peer->dest.list, struct ipor_peers, list);
}

/* In a packet, @addr may be unaligned. */
static void ipor_peer_key(struct ipor_addr *key, const void *addr)
{
	memcpy(key, addr, sizeof(*key));
	key->flags_qpn &= cpu_to_be32(IPOR_QPN_MASK);
}

/* Under RCU */
static struct ipor_peer *ipor_peer_find(struct ipor_peers *peers,
					const void *addr)
{
	struct ipor_dest *dest;
	struct ipor_addr key;

	ipor_peer_key(&key, addr);
	dest = ipor_dest_find(peers->list.table, &key);
	return dest && dest->list == &peers->list ? ipor_peer_of(dest) : NULL;
}

/* Set @flag, and have the worker see it. */
static void ipor_peer_raise(struct ipor_peer *peer, enum ipor_peer_flag flag)
{
	if (!test_and_set_bit(flag, &peer->flags))
		ipor_dest_schedule(&peer->dest);
}

static bool ipor_peers_are_crowded(const struct ipor_peers *peers)
{
	return ipor_dest_count(&peers->list) >
	       ipor_dest_list_allowed(&peers->list) / 4 * 3;
}

static struct ipor_dest *ipor_peer_create(struct ipor_peers *peers,
					  const struct ipor_addr *key,
					  struct sk_buff *skb)
{
	struct ipor_peer *peer;

	/* Queue pairs 0 and 1 belong to the subnet's management. */
	if (ipor_addr_qpn(key) <= 1 || ipv6_addr_is_multicast(&key->gid))
		return ERR_PTR(-EINVAL);

	if (ipor_peers_are_crowded(peers))
		ipor_wake(peers->binding->ctx, IPOR_EVENT_SHRINK);

	peer = kzalloc(struct_size(peer, conns, peers->rc->io->nr_queues),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (!peer)
		return ERR_PTR(-ENOMEM);

	ipor_ip_next_hop(skb, &peer->first_ip);
	peer->addr_flags = skb->data[0];
	ipor_rc_peer_init(&peer->rc, peers->rc, &peer->dest.key,
			  &peer->dest.sent, peer->conns);
	return ipor_dest_add(&peers->list, &peer->dest, key,
			     ipor_dest_list_allowed(&peers->list));
}

/* @skb has the stack's header, and could open a connection to its peer. */
u16 ipor_peer_select_queue(struct ipor_peers *peers, struct sk_buff *skb,
			   struct net_device *sb_dev)
{
	struct ipor_peer *peer;
	u16 index;

	rcu_read_lock();
	peer = ipor_peer_find(peers, skb->data);
	index = ipor_rc_select_queue(peers->rc, skb, sb_dev,
				     peer ? &peer->rc : NULL);
	/* Another queue could belong to another traffic class. */
	if (peer && ipor_rc_takes_all(peers->rc) &&
	    !netdev_get_num_tc(skb->dev))
		index = ipor_rc_peer_queue(&peer->rc, index);
	rcu_read_unlock();
	return index;
}

/*
 * Have a stale path checked, while packets go on using it. With @watch_repeats
 * the packet is ARP or neighbour discovery, and the replies show no LID. Having
 * to repeat such a packet is then the only sign that a silent peer has moved.
 */
static void ipor_peer_use_path(struct ipor_peer *peer, bool watch_repeats)
{
	struct ipor_path *path = READ_ONCE(peer->path);
	unsigned long gap;

	/* This CPU may see the peer's address handle before its path. */
	if (unlikely(!path))
		return;

	if (unlikely(watch_repeats)) {
		gap = jiffies - READ_ONCE(peer->solicited_at);
		WRITE_ONCE(peer->solicited_at, jiffies);
		if (gap >= IPOR_REPEAT_MIN && gap <= IPOR_REPEAT_MAX)
			ipor_path_suspect(path, IPOR_SIGN_GUESS);
	}
	if (unlikely(ipor_path_is_due(path)))
		ipor_peer_raise(peer, IPOR_PEER_CHECK);
}

/*
 * Under RCU and the transmit lock of @queue: send @skb to the peer that its
 * header names, by the best transport that is ready.
 */
void ipor_peer_send(struct ipor_peers *peers, struct ipor_queue *queue,
		    struct sk_buff *skb)
{
	const struct ipor_hard_header *header = (void *)skb->data;
	enum ipor_rc_verdict verdict = IPOR_RC_USE_UD;
	struct ipor_dest *dest;
	struct ipor_peer *peer;
	struct ipor_addr key;
	struct ipor_ah *ah;
	bool discovery;

	ipor_peer_key(&key, header->dest);
	discovery = ipor_ip_is_discovery(skb, IPOR_HARD_LEN,
					 header->encap.proto);
	dest = ipor_dest_find_for(peers->list.table, queue, &key);
	if (unlikely(!dest))
		dest = ipor_peer_create(peers, &key, skb);
	ah = ipor_dest_prepare_send(queue->ctx, dest, skb);
	if (unlikely(!ah)) {
		if (!IS_ERR(dest) && !discovery)
			ipor_peer_raise(ipor_peer_of(dest), IPOR_PEER_NEEDED);
		return;
	}

	peer = ipor_peer_of(dest);
	ipor_peer_use_path(peer, discovery && ipor_ud_hides_source(peers->ud));

	/* Discovery must work when connections do not, and opens none. */
	if (unlikely(discovery))
		verdict = IPOR_RC_USE_UD;
	else if (ipor_dest_holds_flow(dest, skb))
		verdict = IPOR_RC_HOLD;
	else if (ipor_rc_may_take(peers->rc, skb) &&
		 ipor_rc_may_reach(peers->rc, header->dest))
		verdict = ipor_rc_send(&peer->rc, queue, skb);

	if (verdict == IPOR_RC_USE_UD) {
		ipor_sent_add(&dest->sent, IPOR_UD, skb);
		ipor_ud_send(peers->ud, queue, skb, ah, ipor_addr_qpn(&key));
	} else if (verdict == IPOR_RC_HOLD) {
		ipor_dest_hold(dest, skb);
	}
}

/*
 * A live peer whose ARP goes unanswered asks again, and may then have its query
 * hurried. A flood may repeat its made-up senders too, so each remote port gets
 * that favour only once in a while. Where @source does not tell the port, it is
 * denied to the peers whose first query has failed.
 */
static bool ipor_peer_may_hurry(struct ipor_peer *peer, u32 source)
{
	unsigned long *hurried_at = ipor_peers_of(peer)->hurried_at;

	if (test_bit(IPOR_PEER_HURRIED, &peer->flags))
		return false;
	if (!source)
		return ipor_dest_is_resolved(&peer->dest) ||
		       !READ_ONCE(peer->dest.error);

	hurried_at += hash_32(source, IPOR_SOURCE_HASH_BITS);
	if (jiffies - READ_ONCE(*hurried_at) < IPOR_HURRY_INTERVAL)
		return false;

	WRITE_ONCE(*hurried_at, jiffies);
	return true;
}

/**
 * ipor_peer_discovered() - take ARP or neighbour discovery as news of its
 *	sender
 * @peers: the link's peers
 * @discovery: what the packet says
 *
 * Such a packet soon follows when a port gets a new LID or MAC address. On RoCE
 * any of them may mean that. Where InfiniBand's LID is hidden, each guess would
 * load the SA, so there only an announcement counts.
 *
 * Context: A softirq.
 */
void ipor_peer_discovered(struct ipor_peers *peers,
			  const struct ipor_discovery *discovery)
{
	bool has_lids = ipor_binding_has_lids(peers->binding);
	struct ipor_path *path;
	struct ipor_peer *peer;
	bool moved;
	u32 lid;

	rcu_read_lock();
	path = ipor_path_find(peers->binding, &discovery->sender.gid);
	if (!path)
		goto unlock;

	lid = READ_ONCE(path->lid);
	moved = has_lids && lid && discovery->source &&
		discovery->source != lid;
	if (moved)
		ipor_path_suspect(path, IPOR_SIGN_EVIDENCE);
	else if (!has_lids || discovery->announcement)
		ipor_path_suspect(path, IPOR_SIGN_GUESS);

	peer = ipor_peer_find(peers, &discovery->sender);
	if (!peer)
		goto unlock;

	WRITE_ONCE(peer->addr_flags,
		   be32_to_cpu(discovery->sender.flags_qpn) >> 24);
	if (ipor_path_is_due(path)) {
		if (ipor_peer_may_hurry(peer, discovery->source))
			ipor_peer_raise(peer, IPOR_PEER_HURRIED);
		/* Every host gets a multicast, and not all must ask at once. */
		if (moved || !discovery->multicast)
			ipor_peer_raise(peer, IPOR_PEER_CHECK);
	}
	if (ipor_rc_peer_discovered(&peer->rc) &&
	    jiffies - READ_ONCE(peer->revived_at) > IPOR_HURRY_INTERVAL) {
		WRITE_ONCE(peer->revived_at, jiffies);
		ipor_peer_raise(peer, IPOR_PEER_REVIVED);
	}
unlock:
	rcu_read_unlock();
}

/* Act on an event of the connections; see ipor_rc_event_fn. */
void ipor_peer_rc_event(struct ipor_peers *peers,
			const struct ipor_addr *remote,
			enum ipor_rc_event event, enum ipor_error error)
{
	struct ipor_peer *peer;

	rcu_read_lock();
	peer = ipor_peer_find(peers, remote);
	if (!peer)
		goto unlock;

	switch (event) {
	case IPOR_RC_LANE_OFFERED:
		ipor_rc_peer_allow_lanes(&peer->rc);
		break;
	case IPOR_RC_CHANGED:
		ipor_dest_set_error(&peer->dest, error);
		if (error == IPOR_ERROR_CONN_FAILED) {
			ipor_path_suspect(peer->path, IPOR_SIGN_EVIDENCE);
			set_bit(IPOR_PEER_CHECK, &peer->flags);
		}
		ipor_dest_resend(&peer->dest);
		/* Another queue may be waiting to connect. */
		fallthrough;
	case IPOR_RC_WANTED:
		ipor_dest_schedule(&peer->dest);
		break;
	}
unlock:
	rcu_read_unlock();
}

/* Returns false if there is no memory for the path. */
static bool ipor_peer_get_path(struct ipor_peer *peer)
{
	struct ipor_peers *peers = ipor_peers_of(peer);
	struct ipor_path *path;
	unsigned long max_age;

	max_age = min_t(unsigned long, jiffies - peers->invalidated_at,
			IPOR_PATH_MAX_AGE);
	path = ipor_path_get(peers->binding, &peer->dest, max_age);
	if (!path) {
		ipor_count(peers->binding->ctx, IPOR_STAT_PATH_FAILURES);
		ipor_dest_set_error(&peer->dest, IPOR_ERROR_NO_RESOURCES);
		ipor_dest_drop_held(&peer->dest);
		return false;
	}

	/* Pairs with the dependent reads in ipor_peer_use_path(). */
	smp_store_release(&peer->path, path);
	return true;
}

/* Send by the path's last answer from now on, if the peer may use that. */
static void ipor_peer_follow_path(struct ipor_peer *peer)
{
	const struct ipor_port *port = peer->path->key.port;
	struct sa_path_rec record;
	struct ipor_ah *ah;
	bool changed;
	int mtu;

	ah = ipor_path_read(peer->path, &peer->dest, &record);
	if (!ah)
		return;

	changed = !ipor_dest_is_resolved(&peer->dest) ||
		  !ipor_path_equal(&peer->record, &record);
	peer->record = record;
	mtu = rdma_mtu_enum_to_int(port->ibdev, port->num, record.mtu);
	WRITE_ONCE(peer->path_mtu, max(mtu, 0));
	ipor_sent_start(&peer->dest.sent);
	ipor_dest_set_ah(&peer->dest, ah,
			 be32_to_cpu(sa_path_get_dlid(&record)));
	ipor_rc_peer_set_path(&peer->rc, &peer->record, changed);
}

static enum ipor_request_class ipor_peer_class(const struct ipor_peer *peer)
{
	if (test_bit(IPOR_PEER_HURRIED, &peer->flags))
		return IPOR_REQUEST_URGENT;
	if (ipor_dest_is_resolved(&peer->dest) || READ_ONCE(peer->dest.error))
		return IPOR_REQUEST_RETRY;
	if (test_bit(IPOR_PEER_NEEDED, &peer->flags))
		return IPOR_REQUEST_URGENT;
	return IPOR_REQUEST_STRANGER;
}

static void ipor_peer_service(struct ipor_dest *dest)
{
	bool was_resolved = ipor_dest_is_resolved(dest);
	struct ipor_peer *peer = ipor_peer_of(dest);
	bool wants_query;

	if (!peer->path && !ipor_peer_get_path(peer))
		return;

	ipor_path_take_answer(peer->path, dest);
	ipor_peer_follow_path(peer);
	if (!ipor_path_is_due(peer->path)) {
		clear_bit(IPOR_PEER_CHECK, &peer->flags);
		clear_bit(IPOR_PEER_HURRIED, &peer->flags);
	}
	if (test_and_clear_bit(IPOR_PEER_REVIVED, &peer->flags))
		ipor_rc_peer_end_backoff(&peer->rc);

	if (ipor_dest_is_resolved(dest)) {
		if (!was_resolved || !ipor_rc_peer_connect(&peer->rc))
			ipor_dest_resend(dest);
		wants_query = test_bit(IPOR_PEER_CHECK, &peer->flags);
	} else {
		wants_query = ipor_dest_holds_packets(dest);
	}
	if (wants_query)
		ipor_path_ask(peer->path, ipor_peers_of(peer)->binding, dest,
			      ipor_peer_class(peer));
}

static void ipor_peer_expire(struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);
	struct ipor_path *path = peer->path;

	/* Removing the sender of a query would wait for its answer. */
	if (ipor_rc_peer_conns(&peer->rc) ||
	    (path && ipor_request_is_from(&path->request, dest) &&
	     path->request.unanswered))
		return;

	if (ipor_peers_are_crowded(ipor_peers_of(peer))) {
		if (!ipor_dest_is_resolved(dest) ||
		    ipor_dest_idle_for(dest, IPOR_CROWDED_IDLE))
			ipor_dest_remove(dest);
	} else if (!ipor_dest_is_resolved(dest)) {
		if (ipor_dest_idle_for(dest, IPOR_UNRESOLVED_IDLE))
			ipor_dest_remove(dest);
	} else if (ipor_dest_idle_for(dest, IPOR_PEER_IDLE)) {
		/* A path's last peer stays, since the SA may be away later. */
		if (ipor_path_is_shared(path))
			ipor_dest_remove(dest);
		else
			ipor_path_suspect(path, IPOR_SIGN_LOCAL);
	}
}

static void ipor_peer_describe(const struct ipor_dest *dest,
			       struct ipor_dest_info *info)
{
	const struct ipor_peer *peer = ipor_peer_of(dest);

	info->path_mtu = READ_ONCE(peer->path_mtu);
	info->mtu = READ_ONCE(ipor_peers_of(peer)->binding->ud_mtu);
	info->first_ip = peer->first_ip;
	info->idle = (jiffies - READ_ONCE(dest->used_at)) / HZ;
	ipor_sent_describe(&dest->sent, info);
	ipor_rc_peer_describe(&peer->rc, READ_ONCE(peer->addr_flags), info);
}

static void ipor_peer_release(struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);

	WARN_ON_ONCE(ipor_rc_peer_conns(&peer->rc));
	if (peer->path)
		ipor_path_put(peer->path, dest);
}

static const struct ipor_dest_ops ipor_peer_ops = {
	.service	= ipor_peer_service,
	.expire		= ipor_peer_expire,
	.describe	= ipor_peer_describe,
	.release	= ipor_peer_release,
};

static void ipor_peer_invalidate(struct ipor_dest *dest)
{
	struct ipor_path *path = ipor_peer_of(dest)->path;

	if (path)
		ipor_path_suspect(path, IPOR_SIGN_LOCAL);
	if (ipor_dest_holds_packets(dest))
		ipor_dest_schedule(dest);
}

/* In the worker: trust no answer so far, whichever link it was given to. */
void ipor_peers_invalidate(struct ipor_peers *peers)
{
	peers->invalidated_at = jiffies;
	ipor_dest_list_for_each(&peers->list, ipor_peer_invalidate);
}

/* In the worker, while the link is not live and has no connections */
void ipor_peers_stop(struct ipor_peers *peers)
{
	ipor_dest_list_for_each(&peers->list, ipor_dest_remove);
}

void ipor_peers_init(struct ipor_peers *peers, struct ipor_dest_table *table,
		     struct ipor_ud *ud, struct ipor_rc *rc)
{
	ipor_dest_list_init(&peers->list, table, &ipor_peer_ops);
	peers->binding = ud->binding;
	peers->ud = ud;
	peers->rc = rc;
}
