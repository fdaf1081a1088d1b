// SPDX-License-Identifier: GPL-2.0
/* Decides which connection a peer gets, and backs off after failures. */

#include "rc/conn.h"

#define IPOR_MAX_CONNECT_DELAY	(16 * HZ)
/* For how many seconds no lane is tried after each kind of rejection */
#define IPOR_HOLDOFF_REFUSED	60
#define IPOR_HOLDOFF_UNKNOWN	3600
/* How long a live peer may give no connection before UD's MTU applies to it */
#define IPOR_GIVE_UP_ALIVE	(10 * HZ)
/* The same for any peer. The stack stops sending to a dead one sooner. */
#define IPOR_GIVE_UP_ANY	(90 * HZ)

enum ipor_rc_peer_flag {
	IPOR_PEER_ALIVE,	/* new, or sent ARP since its last connection */
	IPOR_PEER_BUSY,		/* its last failure was for want of room */
	IPOR_PEER_UD_ONLY,	/* it has given no connection for too long */
};

/* The best transport that both ends may have */
static enum ipor_transport
ipor_rc_peer_transport(const struct ipor_rc_peer *peer)
{
	enum ipor_mode mode = ipor_rc_mode(peer->rc);

	if (mode == IPOR_MODE_DATAGRAM || !peer->rc->supported)
		return IPOR_UD;
	if (time_is_before_eq_jiffies64(READ_ONCE(peer->lanes_at)))
		return IPOR_LANE;
	return mode == IPOR_MODE_CONNECTED ? IPOR_RC : IPOR_UD;
}

static bool ipor_rc_peer_may_connect(const struct ipor_rc_peer *peer)
{
	return time_is_before_eq_jiffies64(READ_ONCE(peer->connect_at));
}

/* Hand @skb to another queue that has a connection, if there is one. */
static bool ipor_rc_peer_divert(struct ipor_rc_peer *peer,
				struct ipor_queue *queue, struct sk_buff *skb)
{
	struct ipor_io *io = queue->io;
	unsigned int i, other;

	for (i = 1; i < io->nr_queues; i++) {
		other = (queue->index + i) % io->nr_queues;
		if (rcu_access_pointer(peer->conns[other])) {
			ipor_tx_divert(&io->queues[other], skb);
			return true;
		}
	}
	return false;
}

/*
 * A flow that never pauses cannot leave its queue for one of the usual ones.
 * Its queue gets a connection only if it is the peer's first.
 */
static bool ipor_rc_peer_earns_conn(struct ipor_rc_peer *peer,
				    const struct ipor_queue *queue,
				    const struct sk_buff *skb)
{
	if (!ipor_volume_add(&peer->volume, peer->rc, skb))
		return false;
	return bitmap_empty(peer->wanted, IPOR_MAX_QUEUES) ||
	       ipor_flows_is_usual_queue(peer->rc, skb, queue->index);
}

static enum ipor_rc_verdict ipor_rc_send_unconnected(struct ipor_rc_peer *peer,
						     struct ipor_queue *queue,
						     struct sk_buff *skb)
{
	bool wanted = test_bit(queue->index, peer->wanted);
	struct ipor_rc *rc = peer->rc;
	bool all_connect = ipor_flows_all_connect(rc);
	bool fits_ud;

	if ((!all_connect && !skb_is_gso(skb)) ||
	    (!wanted && ipor_rc_peer_transport(peer) == IPOR_UD))
		return IPOR_RC_USE_UD;

	fits_ud = !all_connect || ipor_tx_fits(skb, rc->binding->ud_mtu);
	if (!wanted && ipor_rc_peer_may_connect(peer) &&
	    (!fits_ud || ipor_rc_peer_earns_conn(peer, queue, skb))) {
		set_bit(queue->index, peer->wanted);
		rc->report(rc, peer->addr, IPOR_RC_WANTED, IPOR_ERROR_NONE);
		wanted = true;
	}

	/* After an error, unlike "busy", the others may be dead too. */
	if (all_connect && test_bit(IPOR_PEER_BUSY, &peer->flags) &&
	    ipor_rc_peer_divert(peer, queue, skb))
		return IPOR_RC_CONSUMED;
	/* Only a packet that UD cannot carry waits for the connection. */
	if (fits_ud)
		return IPOR_RC_USE_UD;
	if (wanted)
		return IPOR_RC_HOLD;
	if (test_bit(IPOR_PEER_UD_ONLY, &peer->flags))
		return IPOR_RC_USE_UD;

	ipor_drop(rc->ctx, skb, IPOR_STAT_TX_UNRESOLVED);
	return IPOR_RC_CONSUMED;
}

/**
 * ipor_rc_send() - send a packet by a connection, or ask for one
 * @peer: the peer
 * @queue: the queue
 * @skb: the packet
 *
 * Context: RCU, and the queue's transmit lock.
 * Return: what the caller must do with the packet.
 */
enum ipor_rc_verdict ipor_rc_send(struct ipor_rc_peer *peer,
				  struct ipor_queue *queue, struct sk_buff *skb)
{
	struct ipor_conn *conn = rcu_dereference(peer->conns[queue->index]);

	return conn ? ipor_order_send(conn, skb) :
		      ipor_rc_send_unconnected(peer, queue, skb);
}

/* Only the worker writes these pointers. */
static struct ipor_conn *ipor_rc_peer_conn(const struct ipor_rc_peer *peer,
					   unsigned int txq)
{
	return rcu_dereference_protected(peer->conns[txq], true);
}

static void ipor_rc_peer_reset_depth(struct ipor_rc_peer *peer)
{
	peer->send_depth = peer->rc->ctx->limits.rc_send_depth;
}

/* The first retry comes at once. Jitter keeps a server's clients apart. */
static void ipor_rc_peer_back_off(struct ipor_rc_peer *peer)
{
	bool alive = test_bit(IPOR_PEER_ALIVE, &peer->flags);
	u64 now = get_jiffies_64(), give_up_at;

	bitmap_zero(peer->tried, IPOR_MAX_QUEUES);
	WRITE_ONCE(peer->connect_at, now + peer->delay -
		   get_random_u32_below(peer->delay / 2 + 1));
	WRITE_ONCE(peer->delay, min_t(unsigned long, 2 * peer->delay ?: HZ / 2,
				      IPOR_MAX_CONNECT_DELAY));

	/* Routes keep UD's MTU for ten minutes, so wait out a reboot first. */
	give_up_at = now + (alive ? IPOR_GIVE_UP_ALIVE : IPOR_GIVE_UP_ANY);
	peer->give_up_at = min_not_zero(peer->give_up_at, give_up_at);
	if (now >= peer->give_up_at)
		set_bit(IPOR_PEER_UD_ONLY, &peer->flags);
}

static void ipor_rc_peer_lost(struct ipor_rc_peer *peer, unsigned int txq,
			      enum ipor_close_reason reason)
{
	static const enum ipor_error errors[] = {
		[IPOR_CLOSE_ERROR]		= IPOR_ERROR_CONN_FAILED,
		[IPOR_CLOSE_BUSY]		= IPOR_ERROR_CONN_BUSY,
		[IPOR_CLOSE_LANES_REFUSED]	= IPOR_ERROR_LANES_REFUSED,
		[IPOR_CLOSE_LANES_UNKNOWN]	= IPOR_ERROR_LANES_UNKNOWN,
		[IPOR_CLOSE_LANES_VERSION]	= IPOR_ERROR_LANES_VERSION,
	};
	u64 now = get_jiffies_64();

	/* An eviction during a backoff must not end the sharing of the rest. */
	if (reason != IPOR_CLOSE_NORMAL)
		assign_bit(IPOR_PEER_BUSY, &peer->flags,
			   reason == IPOR_CLOSE_BUSY);
	switch (reason) {
	case IPOR_CLOSE_NORMAL:
		break;
	case IPOR_CLOSE_ERROR:
		peer->seems_dead = true;
		fallthrough;
	case IPOR_CLOSE_BUSY:
		ipor_rc_peer_reset_depth(peer);
		/* Connections that fail together count once. */
		if (test_bit(txq, peer->tried))
			ipor_rc_peer_back_off(peer);
		break;
	case IPOR_CLOSE_LANES_REFUSED:
		WRITE_ONCE(peer->lanes_at, now + IPOR_HOLDOFF_REFUSED * HZ);
		peer->foreign = false;
		break;
	case IPOR_CLOSE_LANES_UNKNOWN:
		WRITE_ONCE(peer->lanes_at, now + peer->holdoff * HZ);
		peer->holdoff = min(2 * peer->holdoff, IPOR_HOLDOFF_UNKNOWN);
		peer->foreign = true;
		break;
	case IPOR_CLOSE_LANES_VERSION:
		WRITE_ONCE(peer->lanes_at, now + IPOR_HOLDOFF_UNKNOWN * HZ);
		peer->foreign = false;
		break;
	}

	if (!ipor_rc_peer_conn(peer, txq))
		clear_bit(txq, peer->wanted);
	peer->rc->report(peer->rc, peer->addr, IPOR_RC_CHANGED, errors[reason]);
}

static void ipor_rc_peer_connect_queue(struct ipor_rc_peer *peer,
				       unsigned int txq,
				       enum ipor_transport transport)
{
	struct ipor_conn *conn;

	__set_bit(txq, peer->tried);
	conn = ipor_conn_alloc(peer->rc, peer->addr, transport);
	if (!conn) {
		ipor_count(peer->rc->ctx, IPOR_STAT_CONN_FAILED);
		ipor_rc_peer_lost(peer, txq, IPOR_CLOSE_BUSY);
		return;
	}

	peer->connecting = conn;
	peer->nr_conns++;
	ipor_conn_connect(conn, peer, txq);
}

/**
 * ipor_rc_peer_connect() - start a connection that a queue has asked for
 * @peer: the peer
 *
 * One is made at a time, so that a dead or busy peer costs one request and not
 * one for each queue.
 *
 * Context: The worker. The peer has a path.
 * Return: true while a connection is on its way, which held packets may need.
 */
bool ipor_rc_peer_connect(struct ipor_rc_peer *peer)
{
	enum ipor_transport transport;
	struct ipor_conn *open;
	unsigned int txq;

	for_each_set_bit(txq, peer->wanted, peer->rc->io->nr_queues) {
		if (peer->connecting)
			break;
		transport = ipor_rc_peer_transport(peer);
		open = ipor_rc_peer_conn(peer, txq);
		if (open && open->qp.send_depth >= peer->send_depth &&
		    (ipor_conn_is_lane(open) || transport != IPOR_LANE))
			continue;

		if (transport == IPOR_UD || !ipor_rc_peer_may_connect(peer))
			clear_bit(txq, peer->wanted);
		else
			ipor_rc_peer_connect_queue(peer, txq, transport);
	}
	return peer->connecting;
}

/* A connection has just opened, or has worked until now. */
static void ipor_rc_peer_forget_failures(struct ipor_rc_peer *peer)
{
	clear_bit(IPOR_PEER_ALIVE, &peer->flags);
	clear_bit(IPOR_PEER_UD_ONLY, &peer->flags);
	peer->give_up_at = 0;
	peer->seems_dead = false;
}

/* Make @new, which may be NULL, the connection that @queue sends by. */
static void ipor_rc_peer_publish(struct ipor_rc_peer *peer,
				 struct ipor_queue *queue,
				 struct ipor_conn *new)
{
	struct ipor_conn *old = ipor_rc_peer_conn(peer, queue->index);

	__netif_tx_lock_bh(queue->txq);
	rcu_assign_pointer(peer->conns[queue->index], new);
	if (new)
		ipor_order_open(new);
	if (old) {
		if (ipor_io_is_live(queue->io))
			ipor_throttle_release(queue);
		ipor_sq_drop_backlog(old->qp.sq);
		ipor_order_release(old);
	}
	__netif_tx_unlock_bh(queue->txq);

	if (new)
		peer->connecting = NULL;
	ipor_rc_peer_forget_failures(peer);
}

bool ipor_rc_peer_is_published(const struct ipor_conn *conn)
{
	return ipor_rc_peer_conn(conn->peer, conn->txq) == conn;
}

/* Ask for a connection to replace @conn, which stays in use meanwhile. */
static bool ipor_rc_peer_want_successor(struct ipor_conn *conn)
{
	struct ipor_rc_peer *peer = conn->peer;

	if (peer->connecting || !ipor_rc_peer_may_connect(peer))
		return false;

	set_bit(conn->txq, peer->wanted);
	peer->rc->report(peer->rc, peer->addr, IPOR_RC_WANTED, IPOR_ERROR_NONE);
	return true;
}

/* A ring cannot grow, so a deeper connection must replace @conn. */
void ipor_rc_peer_deepen(struct ipor_conn *conn)
{
	struct ipor_rc_peer *peer = conn->peer;
	u32 depth = ipor_limits_deeper(&peer->rc->ctx->limits,
				       conn->qp.send_depth);

	if (ipor_rc_peer_want_successor(conn))
		peer->send_depth = max(peer->send_depth, depth);
}

/* A connection of RFC 4755 gives way to a lane, once the peer may take one. */
void ipor_rc_peer_try_lane(struct ipor_conn *conn)
{
	if (ipor_rc_peer_transport(conn->peer) == IPOR_LANE)
		ipor_rc_peer_want_successor(conn);
}

/* A successor counts as connecting until its predecessor has closed. */
void ipor_rc_peer_opened(struct ipor_conn *conn)
{
	struct ipor_rc_peer *peer = conn->peer;
	struct ipor_conn *old = ipor_rc_peer_conn(peer, conn->txq);

	/* If this peer comes to know no lanes, it is most likely booting. */
	if (conn->transport == IPOR_LANE)
		peer->holdoff = 1;

	if (old) {
		if (conn->qp.send_depth > old->qp.send_depth)
			ipor_count(peer->rc->ctx, IPOR_STAT_CONN_DEEPENED);
		ipor_conn_notify(old, IPOR_CONN_EV_FINISH);
		return;
	}

	ipor_rc_peer_publish(peer, conn->qp.queue, conn);
	peer->rc->report(peer->rc, peer->addr, IPOR_RC_CHANGED,
			 IPOR_ERROR_NONE);
}

/* After this, nothing sends on @conn, which was open. */
void ipor_rc_peer_unpublish(struct ipor_conn *conn, bool was_stable)
{
	struct ipor_rc_peer *peer = conn->peer;
	struct ipor_conn *next = peer->connecting;

	if (!ipor_rc_peer_is_published(conn))
		return;

	if (next && (next->txq != conn->txq || next->state != IPOR_CONN_OPEN))
		next = NULL;
	ipor_rc_peer_publish(peer, conn->qp.queue, next);
	if (was_stable)
		WRITE_ONCE(peer->delay, 0);
}

void ipor_rc_peer_closed(struct ipor_rc_peer *peer, struct ipor_conn *conn,
			 enum ipor_close_reason reason)
{
	if (peer->connecting == conn)
		peer->connecting = NULL;
	peer->nr_conns--;
	ipor_rc_peer_lost(peer, conn->txq, reason);
}

/**
 * ipor_rc_peer_set_path() - give a peer the path for its next connections
 * @peer: the peer
 * @path: valid until the next call
 * @changed: whether it differs from the last. Connections by that one close,
 *	and their failures are forgotten.
 *
 * Context: The worker.
 */
void ipor_rc_peer_set_path(struct ipor_rc_peer *peer, struct sa_path_rec *path,
			   bool changed)
{
	struct ipor_conn *conn;
	unsigned int txq;

	peer->path = path;
	if (!changed)
		return;

	if (peer->connecting)
		ipor_conn_notify(peer->connecting, IPOR_CONN_EV_DISCONNECT);
	for (txq = 0; txq < peer->rc->io->nr_queues; txq++) {
		conn = ipor_rc_peer_conn(peer, txq);
		if (conn)
			ipor_conn_notify(conn, IPOR_CONN_EV_DISCONNECT);
	}
	ipor_rc_peer_reset_depth(peer);
	WRITE_ONCE(peer->delay, 0);
	WRITE_ONCE(peer->connect_at, 0);
}

/**
 * ipor_rc_peer_discovered() - note that a peer has sent ARP or neighbour
 *	discovery
 * @peer: the peer
 *
 * Context: Any.
 * Return: true if the peer's connections have been failing.
 */
bool ipor_rc_peer_discovered(struct ipor_rc_peer *peer)
{
	set_bit(IPOR_PEER_ALIVE, &peer->flags);
	return READ_ONCE(peer->delay);
}

/**
 * ipor_rc_peer_end_backoff() - let a peer that is back from an absence connect
 *	at once
 * @peer: the peer
 *
 * Context: The worker.
 */
void ipor_rc_peer_end_backoff(struct ipor_rc_peer *peer)
{
	peer->seems_dead = false;
	if (!peer->nr_conns)
		WRITE_ONCE(peer->connect_at, 0);
}

/**
 * ipor_rc_peer_allow_lanes() - forget that a peer has rejected lanes
 * @peer: the peer
 *
 * Context: Any.
 */
void ipor_rc_peer_allow_lanes(struct ipor_rc_peer *peer)
{
	WRITE_ONCE(peer->lanes_at, 0);
}

/**
 * ipor_rc_peer_describe() - add a peer's open connections to its description
 * @peer: the peer
 * @info: the description
 *
 * Context: RCU.
 */
void ipor_rc_peer_describe(const struct ipor_rc_peer *peer,
			   struct ipor_dest_info *info)
{
	const struct ipor_conn *conn;
	unsigned int txq;

	for (txq = 0; txq < peer->rc->io->nr_queues; txq++) {
		conn = rcu_dereference(peer->conns[txq]);
		if (conn) {
			info->connections++;
			info->transport = conn->transport;
			info->mtu = min(conn->cm.offer.mtu, IPOR_MAX_IP_LEN);
		}
	}
}

/**
 * ipor_rc_peer_init() - set zeroed memory up as a peer
 * @peer: the peer
 * @rc: the link's connections
 * @addr: its address, without flags
 * @conns: a zeroed pointer for each of the link's queues
 *
 * A peer may be freed whenever ipor_rc_peer_conns() is 0.
 */
void ipor_rc_peer_init(struct ipor_rc_peer *peer, struct ipor_rc *rc,
		       const struct ipor_addr *addr,
		       struct ipor_conn __rcu **conns)
{
	peer->rc = rc;
	peer->addr = addr;
	peer->conns = conns;
	peer->flags = BIT(IPOR_PEER_ALIVE);
	peer->holdoff = IPOR_HOLDOFF_UNKNOWN;
	ipor_rc_peer_reset_depth(peer);
}
