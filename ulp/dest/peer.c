// SPDX-License-Identifier: GPL-2.0
/* Unicast peers: finding and checking their paths, and forgetting them. */

#include "dest/peer.h"
#include "io/ip.h"
#include "trace.h"

#define IPOR_PEER_IDLE		(300 * HZ)
#define IPOR_UNRESOLVED_IDLE	(10 * HZ)
/* When the table is nearly full */
#define IPOR_SHRINK_IDLE	HZ
#define IPOR_SHRINK_TICK	(HZ / 8)
/* ARP and neighbour discovery are repeated after about a second. */
#define IPOR_REPEAT_MIN		(HZ / 2)
#define IPOR_REPEAT_MAX		(3 * HZ)
/* Guesses at a move grow rarer after this many, until they pause this long. */
#define IPOR_EAGER_GUESSES	4
#define IPOR_GUESS_PAUSE	(60 * HZ)

enum ipor_peer_flag {
	IPOR_PEER_STALE,	/* its path wants checking */
	IPOR_PEER_DISCOVERED,	/* it has sent ARP, which ends its backoffs */
	IPOR_PEER_NEEDED,	/* more waits for it than a first ARP reply */
};

struct ipor_peer_query {
	struct ipor_query	query;
	struct ipor_peer	*peer;
	u64			started_at;
	/* It was answered, but local set-up failed and will be retried. */
	bool			unapplied;

	/* Under the table's lock */
	bool			answered;
	int			err;
};

struct ipor_peer {
	struct ipor_dest	dest;

	unsigned long		created_at;

	/* Any context */
	unsigned int		epoch;		/* of its path's check */
	unsigned long		flags;
	unsigned long		discovered_at;
	unsigned long		solicited_at;	/* we last sent it discovery */
	unsigned long		guessed_at;
	unsigned int		guesses;	/* since its path changed */
	u64			doubt_at;	/* share no older path */
	u32			path_mtu;

	/* The worker's */
	struct ipor_peer_query	*query;
	struct ipor_path	*path;

	struct ipor_rc_peer	rc;
	struct ipor_conn __rcu	*conns[];	/* for @rc */
};

static struct ipor_peer *ipor_peer_of(const struct ipor_dest *dest)
{
	return container_of(dest, struct ipor_peer, dest);
}

static struct ipor_peers *ipor_peers_of(const struct ipor_peer *peer)
{
	return container_of(peer->dest.list, struct ipor_peers, list);
}

static struct ipor_ctx *ipor_peer_ctx(const struct ipor_peer *peer)
{
	return peer->dest.list->table->ctx;
}

static struct ipor_addr ipor_peer_key(const struct ipor_addr *addr)
{
	return (struct ipor_addr){ cpu_to_be32(ipor_addr_qpn(addr)),
				   addr->gid };
}

/* Under RCU */
static struct ipor_peer *ipor_peer_find(struct ipor_peers *peers,
					const struct ipor_addr *addr)
{
	struct ipor_addr key = ipor_peer_key(addr);
	struct ipor_dest *dest = ipor_dest_find(peers->list.table, &key);

	return dest && dest->list == &peers->list ? ipor_peer_of(dest) : NULL;
}

/* Check the path, and meanwhile go on using it. */
static void ipor_peer_refresh(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->epoch, READ_ONCE(ipor_peers_of(peer)->epoch));
	if (!test_and_set_bit(IPOR_PEER_STALE, &peer->flags))
		ipor_dest_schedule(&peer->dest);
}

/* Check the path when the next packet needs it. */
static void ipor_peer_refresh_on_use(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->epoch, READ_ONCE(ipor_peers_of(peer)->epoch) - 1);
}

/* The next check must not take an answer that other peers got before now. */
static void ipor_peer_doubt_path(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->doubt_at, get_jiffies_64());
}

/*
 * Without the source LID, repeated ARP and announcements suggest a move. But
 * monitors send both for ever, so the checks back off while they find none.
 */
static bool ipor_peer_guess_move(struct ipor_peer *peer)
{
	unsigned int guesses = 1;

	if (jiffies - READ_ONCE(peer->guessed_at) < IPOR_GUESS_PAUSE)
		guesses += READ_ONCE(peer->guesses);
	WRITE_ONCE(peer->guesses, guesses);
	WRITE_ONCE(peer->guessed_at, jiffies);
	return guesses <= IPOR_EAGER_GUESSES || is_power_of_2(guesses);
}

/* Without the sender's @lid a move does not show, and may be assumed. */
static void ipor_peer_take_discovery(struct ipor_peer *peer,
				     const struct ipor_discovery *discovery,
				     u32 lid, bool assume_move)
{
	bool failing = ipor_rc_peer_discovered(&peer->rc);
	bool moved = lid ? READ_ONCE(peer->dest.lid) != lid : assume_move;

	if ((!moved && !failing) || jiffies - peer->discovered_at <= HZ)
		return;

	peer->discovered_at = jiffies;
	set_bit(IPOR_PEER_DISCOVERED, &peer->flags);
	if (moved && (!discovery->announcement || ipor_peer_guess_move(peer))) {
		ipor_peer_doubt_path(peer);
		/*
		 * Every host gets a multicast, and they must not all ask at
		 * once.
		 */
		if (!lid && discovery->multicast &&
		    ipor_dest_is_resolved(&peer->dest))
			ipor_peer_refresh_on_use(peer);
		else
			ipor_peer_refresh(peer);
	}
	ipor_dest_schedule(&peer->dest);
}

/**
 * ipor_peer_discovered() - take ARP or neighbour discovery as a hint about its
 *	sender
 * @peers: the link's peers
 * @discovery: what the packet says
 *
 * No event tells us that a peer has a new LID or MAC address, but such a packet
 * soon follows. The new path itself still comes from the fabric.
 *
 * The vendor's datapath hides the LID. Asking the SA after every such packet
 * would load it, so there only an announcement counts as a move.
 *
 * Context: A softirq.
 */
void ipor_peer_discovered(struct ipor_peers *peers,
			  const struct ipor_discovery *discovery)
{
	const struct ipor_binding *binding = peers->binding;
	struct ipor_addr key = ipor_peer_key(&discovery->sender);
	bool has_lids = ipor_binding_has_lids(binding);
	bool assume_move = !has_lids || discovery->announcement;
	u32 lid = has_lids ? discovery->source : 0;
	struct ipor_path_key path_key;
	struct ipor_peer *peer;

	ipor_query_key(binding, &key.gid, &path_key);
	if (lid || assume_move)
		ipor_path_suspect(binding->ctx, &path_key, lid);

	rcu_read_lock();
	peer = ipor_peer_find(peers, &key);
	/* A flood may repeat its made-up senders, which have failed by then. */
	if (discovery->source || !peer || ipor_dest_is_resolved(&peer->dest) ||
	    !ipor_dest_has_failed(&peer->dest))
		ipor_pacer_hint(&peers->list.table->pacer, discovery->source,
				&key);
	if (peer)
		ipor_peer_take_discovery(peer, discovery, lid, assume_move);
	rcu_read_unlock();
}

/**
 * ipor_peer_rc_event() - act on a report from the connections
 * @peers: the link's peers
 * @remote: the link that it is about
 * @event: what has happened
 * @error: why, if a connection has closed
 */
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
			ipor_path_suspect(ipor_peer_ctx(peer), &peer->path->key,
					  0);
			ipor_peer_doubt_path(peer);
			ipor_peer_refresh(peer);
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

/* @peer takes the caller's reference to @path. */
static void ipor_peer_set_path(struct ipor_peer *peer, struct ipor_path *path)
{
	struct ipor_ctx *ctx = ipor_peer_ctx(peer);
	struct ipor_path *old = peer->path;
	bool changed = !old || !ipor_path_equal(&old->record, &path->record);
	int mtu;

	mtu = rdma_mtu_enum_to_int(ctx->ibdev, ctx->port->num,
				   path->record.mtu);
	WRITE_ONCE(peer->path_mtu, max(mtu, 0));
	if (changed)
		WRITE_ONCE(peer->guesses, 0);
	peer->path = path;
	ipor_dest_set_ah(&peer->dest, ipor_ah_get(path->ah),
			 ipor_path_lid(path));
	ipor_rc_peer_set_path(&peer->rc, &path->record, changed);
	ipor_path_put(ctx, old);
	ipor_dest_succeed(&peer->dest);
}

static void ipor_peer_end_query(struct ipor_peer *peer)
{
	if (!peer->query)
		return;

	ipor_query_end(&peer->query->query);
	kfree(peer->query);
	peer->query = NULL;
}

static struct ipor_path *ipor_peer_lookup_path(const struct ipor_peer *peer)
{
	struct ipor_path_key key;

	ipor_query_key(ipor_peers_of(peer)->binding, &peer->dest.key.gid, &key);
	return ipor_path_lookup(ipor_peer_ctx(peer), &key);
}

static void ipor_peer_fail(struct ipor_peer *peer, int err,
			   enum ipor_error error)
{
	struct ipor_ctx *ctx = ipor_peer_ctx(peer);
	struct ipor_path *path;

	trace_ipor_path(ctx->dev, &peer->dest.key, err);
	ipor_count(ctx, IPOR_STAT_PATH_FAILURES);
	if (peer->path) {
		ipor_path_suspect(ctx, &peer->path->key, 0);
	} else {
		/* The SM may have died, and a doubtful path beats none. */
		path = ipor_peer_lookup_path(peer);
		if (path) {
			ipor_peer_set_path(peer, path);
			ipor_dest_resend(&peer->dest);
		}
		/* Only a packet asks again, and the port may be up by then. */
		if (error == IPOR_ERROR_REFUSED)
			ipor_dest_end_backoff(&peer->dest);
	}
	ipor_peer_refresh_on_use(peer);
	ipor_dest_fail(&peer->dest, error);
}

static void ipor_peer_answered(struct ipor_query *done, int err)
{
	struct ipor_peer_query *query =
		container_of(done, typeof(*query), query);
	struct ipor_dest *dest = &query->peer->dest;

	spin_lock_bh(&dest->list->table->lock);
	query->answered = true;
	query->err = err;
	ipor_dest_schedule_locked(dest);
	spin_unlock_bh(&dest->list->table->lock);
}

/* Clear STALE before asking, so that a later event forces another query. */
static void ipor_peer_begin_check(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->epoch, ipor_peers_of(peer)->epoch);
	clear_bit(IPOR_PEER_STALE, &peer->flags);
	/* Pairs with ipor_peer_refresh(): read doubt_at after clearing. */
	smp_mb__after_atomic();
}

static void ipor_peer_start_query(struct ipor_peer *peer)
{
	struct ipor_peer_query *query;
	int err = -ENOMEM;

	query = kzalloc(sizeof(*query), GFP_KERNEL);
	if (query) {
		query->query.binding = ipor_peers_of(peer)->binding;
		query->query.done = ipor_peer_answered;
		query->peer = peer;
		ipor_peer_begin_check(peer);
		query->started_at = get_jiffies_64();
		err = ipor_query_start(&query->query, &peer->dest.key.gid);
	}
	if (err) {
		kfree(query);
		ipor_peer_fail(peer, err, ipor_fabric_error(err));
	} else {
		peer->query = query;
	}
}

static void ipor_peer_apply_answer(struct ipor_peer *peer)
{
	struct ipor_ctx *ctx = ipor_peer_ctx(peer);
	struct ipor_peer_query *query = peer->query;
	struct ipor_path_key key;
	struct ipor_path *path;
	int err;

	ipor_query_key(query->query.binding, &peer->dest.key.gid, &key);
	path = ipor_path_add(ctx, &key, &query->query.path, query->started_at);
	err = PTR_ERR_OR_ZERO(path);

	/* Asking again would not bring what this host lacks. */
	if (err && err != -EPROTO && !test_bit(IPOR_PEER_STALE, &peer->flags)) {
		if (!query->unapplied)
			ipor_count(ctx, IPOR_STAT_PATH_FAILURES);
		query->unapplied = true;
		ipor_dest_fail(&peer->dest, IPOR_ERROR_NO_RESOURCES);
		return;
	}

	ipor_peer_end_query(peer);
	if (err) {
		ipor_peer_fail(peer, err,
			       err == -EPROTO ? IPOR_ERROR_NO_ANSWER :
						IPOR_ERROR_NO_RESOURCES);
		return;
	}
	trace_ipor_path(ctx->dev, &peer->dest.key, 0);
	ipor_peer_set_path(peer, path);
}

static void ipor_peer_take_answer(struct ipor_peer *peer)
{
	struct ipor_dest_table *table = peer->dest.list->table;
	struct ipor_peer_query *query = peer->query;
	bool answered;
	int err;

	spin_lock_bh(&table->lock);
	answered = query->answered;
	err = query->err;
	spin_unlock_bh(&table->lock);
	if (!answered ||
	    (query->unapplied && !ipor_dest_may_retry(&peer->dest)))
		return;

	if (err) {
		ipor_peer_end_query(peer);
		ipor_peer_fail(peer, err, ipor_fabric_error(err));
	} else {
		ipor_peer_apply_answer(peer);
	}
}

/* Take a fresh answer that another peer on the same remote port has got. */
static void ipor_peer_share_path(struct ipor_peer *peer)
{
	u64 doubt_at = READ_ONCE(peer->doubt_at);
	struct ipor_path *path = ipor_peer_lookup_path(peer);
	struct ipor_ctx *ctx = ipor_peer_ctx(peer);

	if (!path || !ipor_path_is_fresh(ctx, path, doubt_at)) {
		ipor_path_put(ctx, path);
		return;
	}

	ipor_peer_begin_check(peer);
	ipor_peer_set_path(peer, path);
	if (READ_ONCE(peer->doubt_at) != doubt_at)
		ipor_peer_refresh(peer);
}

static bool ipor_peer_needs_query(const struct ipor_peer *peer)
{
	if (peer->query)
		return false;
	if (peer->path)
		return test_bit(IPOR_PEER_STALE, &peer->flags);
	return ipor_dest_holds_packets(&peer->dest);
}

static enum ipor_request_class ipor_peer_class(const struct ipor_peer *peer)
{
	if (peer->path || ipor_dest_has_failed(&peer->dest))
		return IPOR_REQUEST_RETRY;
	if (test_bit(IPOR_PEER_NEEDED, &peer->flags))
		return IPOR_REQUEST_NEW;
	return IPOR_REQUEST_STRANGER;
}

static void ipor_peer_service(struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);
	bool had_path = peer->path;

	if (peer->query)
		ipor_peer_take_answer(peer);
	if (ipor_peer_needs_query(peer))
		ipor_peer_share_path(peer);
	if (test_and_clear_bit(IPOR_PEER_DISCOVERED, &peer->flags)) {
		ipor_dest_end_backoff(dest);
		ipor_rc_peer_end_backoff(&peer->rc);
	}

	if (peer->path && (!had_path || !ipor_rc_peer_connect(&peer->rc)))
		ipor_dest_resend(dest);

	if (ipor_peer_needs_query(peer) &&
	    ipor_dest_begin_request(dest, ipor_peer_class(peer)))
		ipor_peer_start_query(peer);
}

static bool ipor_peer_is_busy(const struct ipor_dest *dest)
{
	return ipor_dest_is_requesting(dest) ||
	       ipor_rc_peer_conns(&ipor_peer_of(dest)->rc);
}

static bool ipor_peer_expired(const struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);

	if (ipor_peer_is_busy(dest))
		return false;
	if (!peer->path)
		return ipor_dest_idle_for(dest, IPOR_UNRESOLVED_IDLE);
	if (!ipor_dest_idle_for(dest, IPOR_PEER_IDLE))
		return false;
	if (!ipor_path_is_last(ipor_peer_ctx(peer), peer->path))
		return true;

	/* The peer stays for its path, since the SA may be away later. */
	ipor_peer_refresh_on_use(peer);
	return false;
}

static void ipor_peer_describe(const struct ipor_dest *dest,
			       struct ipor_dest_info *info)
{
	const struct ipor_peer *peer = ipor_peer_of(dest);

	info->path_mtu = READ_ONCE(peer->path_mtu);
	info->mtu = READ_ONCE(ipor_peers_of(peer)->binding->ud_mtu);
	ipor_rc_peer_describe(&peer->rc, info);
}

static void ipor_peer_release(struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);

	WARN_ON_ONCE(ipor_rc_peer_conns(&peer->rc));
	ipor_peer_end_query(peer);
	ipor_path_put(ipor_peer_ctx(peer), peer->path);
}

static const struct ipor_dest_ops ipor_peer_ops = {
	.service	= ipor_peer_service,
	.expired	= ipor_peer_expired,
	.describe	= ipor_peer_describe,
	.release	= ipor_peer_release,
};

static struct ipor_dest *ipor_peer_create(struct ipor_peers *peers,
					  const struct ipor_addr *key)
{
	unsigned int allowed = ipor_dest_list_allowed(&peers->list);
	struct ipor_peer *peer;

	/* Queue pairs 0 and 1 belong to the subnet's management. */
	if (ipor_addr_qpn(key) <= 1 || ipv6_addr_is_multicast(&key->gid))
		return ERR_PTR(-EINVAL);

	if (ipor_dest_count(&peers->list) >= allowed - allowed / 8)
		ipor_wake(peers->binding->ctx, IPOR_EVENT_SHRINK);

	peer = kzalloc(struct_size(peer, conns, peers->rc->io->nr_queues),
		       GFP_ATOMIC | __GFP_NOWARN);
	if (!peer)
		return ERR_PTR(-ENOMEM);

	peer->created_at = jiffies;
	peer->discovered_at = jiffies - 2 * HZ;
	ipor_rc_peer_init(&peer->rc, peers->rc, &peer->dest.key, peer->conns);
	return ipor_dest_add(&peers->list, &peer->dest, key, allowed);
}

/* A live peer whose ARP goes unanswered asks again, and a flood moves on. */
static void ipor_peer_note_held(struct ipor_peer *peer, bool discovery)
{
	if (discovery && jiffies - peer->created_at < IPOR_REPEAT_MIN)
		return;
	if (!test_and_set_bit(IPOR_PEER_NEEDED, &peer->flags))
		ipor_dest_schedule(&peer->dest);
}

/*
 * A request or a reply is repeated when the first has not arrived. On the
 * vendor's datapath that is the sign that a silent peer has a new LID.
 */
static void ipor_peer_watch_repeats(struct ipor_peer *peer)
{
	unsigned long gap = jiffies - READ_ONCE(peer->solicited_at);

	WRITE_ONCE(peer->solicited_at, jiffies);
	if (gap >= IPOR_REPEAT_MIN && gap <= IPOR_REPEAT_MAX &&
	    ipor_peer_guess_move(peer)) {
		ipor_peer_doubt_path(peer);
		ipor_peer_refresh(peer);
	}
}

/**
 * ipor_peer_send() - send a packet to a peer, by the best transport that is
 *	ready
 * @peers: the link's peers
 * @queue: the queue
 * @skb: the packet
 * @addr: from the packet's link header
 *
 * Context: RCU, and the queue's transmit lock.
 */
void ipor_peer_send(struct ipor_peers *peers, struct ipor_queue *queue,
		    struct sk_buff *skb, const struct ipor_addr *addr)
{
	const struct ipor_hard_header *header = (void *)skb->data;
	enum ipor_rc_verdict verdict = IPOR_RC_USE_UD;
	struct ipor_addr key = ipor_peer_key(addr);
	struct ipor_dest *dest;
	struct ipor_peer *peer;
	struct ipor_ah *ah;
	bool discovery;

	discovery = ipor_ip_is_discovery(skb, IPOR_HARD_LEN,
					 header->encap.proto);
	dest = ipor_dest_find_for(peers->list.table, queue, &key);
	if (unlikely(!dest))
		dest = ipor_peer_create(peers, &key);
	ah = ipor_dest_prepare_send(queue->ctx, dest, skb);
	if (unlikely(!ah)) {
		if (!IS_ERR(dest))
			ipor_peer_note_held(ipor_peer_of(dest), discovery);
		return;
	}

	peer = ipor_peer_of(dest);
	if (unlikely(READ_ONCE(peer->epoch) != READ_ONCE(peers->epoch)))
		ipor_peer_refresh(peer);

	/* Discovery must work when connections do not, and opens none. */
	if (unlikely(discovery)) {
		if (ipor_ud_hides_source(peers->ud))
			ipor_peer_watch_repeats(peer);
	} else if (ipor_dest_holds_flow(dest, skb)) {
		verdict = IPOR_RC_HOLD;
	} else if (addr->flags_qpn & cpu_to_be32(IPOR_ADDR_RC)) {
		verdict = ipor_rc_send(&peer->rc, queue, skb);
	}
	if (verdict == IPOR_RC_USE_UD)
		ipor_ud_send(peers->ud, queue, skb, ah, ipor_addr_qpn(&key));
	else if (verdict == IPOR_RC_HOLD)
		ipor_dest_hold(dest, skb);
}

static bool ipor_peer_can_spare(const struct ipor_dest *dest)
{
	return !ipor_peer_is_busy(dest) &&
	       (!ipor_dest_is_resolved(dest) ||
		ipor_dest_idle_for(dest, IPOR_SHRINK_IDLE));
}

/**
 * ipor_peers_service() - forget idle peers, sooner if new ones need the room
 * @peers: the link's peers
 * @nearly_full: whether %IPOR_EVENT_SHRINK has come
 *
 * Context: The worker, while the link is bound.
 */
void ipor_peers_service(struct ipor_peers *peers, bool nearly_full)
{
	struct ipor_worker *worker = &peers->binding->ctx->worker;

	peers->nearly_full |= nearly_full;
	if (peers->nearly_full &&
	    ipor_worker_elapsed(worker, peers->shrunk_at, IPOR_SHRINK_TICK)) {
		unsigned int allowed = ipor_dest_list_allowed(&peers->list);

		peers->nearly_full = false;
		ipor_dest_list_prune(&peers->list, allowed / 4 * 3,
				     ipor_peer_can_spare);
		peers->shrunk_at = jiffies;
	}
	ipor_dest_list_expire(&peers->list);
}

/**
 * ipor_peers_invalidate() - check each path on its next use
 * @peers: the link's peers
 *
 * Context: The worker.
 */
void ipor_peers_invalidate(struct ipor_peers *peers)
{
	WRITE_ONCE(peers->epoch, peers->epoch + 1);
}

/**
 * ipor_peers_stop() - forget all peers
 * @peers: the link's peers
 *
 * Context: The worker, while the link is not live and has no connections.
 */
void ipor_peers_stop(struct ipor_peers *peers)
{
	ipor_dest_list_prune(&peers->list, 0, NULL);
}

/**
 * ipor_peers_init() - set an empty list of peers up
 * @peers: the link's peers
 * @table: the link's destinations
 * @ud: the link's UD
 * @rc: the link's connections
 */
void ipor_peers_init(struct ipor_peers *peers, struct ipor_dest_table *table,
		     struct ipor_ud *ud, struct ipor_rc *rc)
{
	ipor_dest_list_init(&peers->list, table, &ipor_peer_ops);
	peers->binding = ud->binding;
	peers->ud = ud;
	peers->rc = rc;
}
