// SPDX-License-Identifier: GPL-2.0
/* Decides which connection a peer gets, and backs off after failures. */

#include "rc/conn.h"

enum ipor_rc_peer_flag {
	IPOR_RC_PEER_ALIVE,	/* new, or sent ARP since its last connection */
	IPOR_RC_PEER_FAILING,	/* no connection has lasted since one failed */
	IPOR_RC_PEER_BUSY,	/* its last failure was for want of room */
	IPOR_RC_PEER_UD_ONLY,	/* it has given no connection for too long */
};

/* The best transport that both ends may have */
static enum ipor_transport
ipor_rc_peer_transport(const struct ipor_rc_peer *peer)
{
	enum ipor_mode mode = ipor_rc_mode(peer->rc);

	if (mode == IPOR_MODE_DATAGRAM || !peer->rc->supported)
		return IPOR_UD;
	if (!ipor_rc_peer_refuses_lanes(peer))
		return IPOR_LANE;
	return mode == IPOR_MODE_CONNECTED ? IPOR_RC : IPOR_UD;
}

/* Any context but a hard interrupt */
static void ipor_rc_peer_want(struct ipor_rc_peer *peer, unsigned int txq)
{
	set_bit(txq, peer->wanted);
	peer->rc->event(peer->rc, peer->addr, IPOR_RC_WANTED, IPOR_ERROR_NONE);
}

/*
 * Under RCU, where every packet takes a connection. If the peer has had no room
 * for one from the queue @usual, this finds a queue that has one, and asks
 * again now and then. After an error the others may be dead too.
 */
u16 ipor_rc_peer_queue(struct ipor_rc_peer *peer, u16 usual)
{
	u16 open;

	if (!test_bit(IPOR_RC_PEER_BUSY, &peer->flags))
		return usual;

	open = ipor_rc_peer_next_open(peer, usual);
	if (open != usual && !test_bit(usual, peer->wanted) &&
	    ipor_backoff_is_over(&peer->backoff))
		ipor_rc_peer_want(peer, usual);
	return open;
}

/*
 * A flow that never pauses cannot leave its queue for one of the usual ones.
 * Its queue gets a connection only if it is the peer's first.
 */
static bool ipor_rc_peer_earns_conn(struct ipor_rc_peer *peer,
				    const struct ipor_queue *queue,
				    const struct sk_buff *skb)
{
	if (!ipor_volume_add(&peer->volume, skb))
		return false;
	return bitmap_empty(peer->wanted, IPOR_MAX_QUEUES) ||
	       ipor_bulk_is_usual_queue(peer->rc, skb, queue->index);
}

/* The part of ipor_rc_send() that may ask for a connection */
enum ipor_rc_verdict ipor_rc_send_unconnected(struct ipor_rc_peer *peer,
					      struct ipor_queue *queue,
					      struct sk_buff *skb)
{
	bool wanted = test_bit(queue->index, peer->wanted);
	struct ipor_rc *rc = peer->rc;
	bool fits_ud;

	if (!wanted && ipor_rc_peer_transport(peer) == IPOR_UD)
		return IPOR_RC_USE_UD;

	fits_ud = !ipor_rc_takes_all(rc) ||
		  ipor_tx_fits(skb, rc->binding->ud_mtu);
	if (!wanted && ipor_backoff_is_over(&peer->backoff) &&
	    (!fits_ud || ipor_rc_peer_earns_conn(peer, queue, skb))) {
		ipor_rc_peer_want(peer, queue->index);
		wanted = true;
	}

	/* Only a packet that UD cannot carry waits for a connection. */
	if (fits_ud)
		return IPOR_RC_USE_UD;

	/* The packet may have got its queue before the peer turned out busy. */
	skb_set_queue_mapping(skb, ipor_rc_peer_queue(peer, queue->index));
	if (wanted || skb_get_queue_mapping(skb) != queue->index)
		return IPOR_RC_HOLD;
	if (test_bit(IPOR_RC_PEER_UD_ONLY, &peer->flags))
		return IPOR_RC_USE_UD;

	ipor_drop(rc->ctx, skb, IPOR_STAT_TX_UNRESOLVED);
	return IPOR_RC_CONSUMED;
}

/* Only the worker writes these pointers. */
static struct ipor_conn *ipor_rc_peer_conn(const struct ipor_rc_peer *peer,
					   unsigned int txq)
{
	return rcu_dereference_protected(peer->conns[txq], true);
}

/* In the worker: how many connections are open or being made */
unsigned int ipor_rc_peer_conns(const struct ipor_rc_peer *peer)
{
	unsigned int count = !!peer->connecting, txq;

	for (txq = 0; txq < peer->rc->io->nr_queues; txq++)
		count += !!ipor_rc_peer_conn(peer, txq);
	return count;
}

static void ipor_rc_peer_back_off(struct ipor_rc_peer *peer)
{
	bool alive = test_bit(IPOR_RC_PEER_ALIVE, &peer->flags);
	u64 now = get_jiffies_64(), give_up_at;

	bitmap_zero(peer->tried, IPOR_MAX_QUEUES);
	if (test_and_set_bit(IPOR_RC_PEER_FAILING, &peer->flags))
		ipor_backoff_extend(&peer->backoff, IPOR_MIN_CONNECT_DELAY,
				    IPOR_MAX_CONNECT_DELAY);

	/* Routes keep UD's MTU for ten minutes, so wait out a reboot first. */
	give_up_at = now + (alive ? IPOR_GIVE_UP_ALIVE : IPOR_GIVE_UP_ANY);
	peer->give_up_at = min_not_zero(peer->give_up_at, give_up_at);
	if (now >= peer->give_up_at)
		set_bit(IPOR_RC_PEER_UD_ONLY, &peer->flags);
}

static void ipor_rc_peer_reset_backoff(struct ipor_rc_peer *peer)
{
	clear_bit(IPOR_RC_PEER_FAILING, &peer->flags);
	ipor_backoff_reset(&peer->backoff);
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

	/* An eviction during a backoff must not end the sharing of the rest. */
	if (reason != IPOR_CLOSE_NORMAL)
		assign_bit(IPOR_RC_PEER_BUSY, &peer->flags,
			   reason == IPOR_CLOSE_BUSY);
	switch (reason) {
	case IPOR_CLOSE_NORMAL:
		break;
	case IPOR_CLOSE_ERROR:
		peer->seems_dead = true;
		fallthrough;
	case IPOR_CLOSE_BUSY:
		/* Connections that fail together count once. */
		if (test_bit(txq, peer->tried))
			ipor_rc_peer_back_off(peer);
		break;
	case IPOR_CLOSE_LANES_REFUSED:
		ipor_backoff_extend(&peer->holdoff, IPOR_HOLDOFF_REFUSED,
				    IPOR_HOLDOFF_REFUSED);
		WRITE_ONCE(peer->refusal, IPOR_NO_LANE_PEER_REFUSED);
		break;
	case IPOR_CLOSE_LANES_UNKNOWN:
		ipor_backoff_extend(&peer->holdoff,
				    peer->took_lanes ? IPOR_HOLDOFF_BOOTING :
						       IPOR_HOLDOFF_UNKNOWN,
				    IPOR_HOLDOFF_UNKNOWN);
		WRITE_ONCE(peer->refusal, IPOR_NO_LANE_PEER_NOT_IPOR);
		break;
	case IPOR_CLOSE_LANES_VERSION:
		ipor_backoff_extend(&peer->holdoff, IPOR_HOLDOFF_UNKNOWN,
				    IPOR_HOLDOFF_UNKNOWN);
		WRITE_ONCE(peer->refusal, IPOR_NO_LANE_PEER_VERSION);
		break;
	}

	if (!ipor_rc_peer_conn(peer, txq))
		clear_bit(txq, peer->wanted);
	peer->rc->event(peer->rc, peer->addr, IPOR_RC_CHANGED, errors[reason]);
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
	ipor_conn_connect(conn, peer, txq);
}

/*
 * In the worker, once the peer has a path: start a connection that a queue has
 * asked for. One is made at a time, so that a dead or busy peer costs one
 * request and not one for each queue. Returns true while one is on its way.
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
		if (open && (ipor_conn_is_lane(open) || transport != IPOR_LANE))
			continue;

		if (transport == IPOR_UD ||
		    !ipor_backoff_is_over(&peer->backoff))
			clear_bit(txq, peer->wanted);
		else
			ipor_rc_peer_connect_queue(peer, txq, transport);
	}
	return peer->connecting;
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
	if (old)
		ipor_conn_resend(old);
	__netif_tx_unlock_bh(queue->txq);

	if (new)
		peer->connecting = NULL;

	/* A connection has just opened, or has worked until now. */
	clear_bit(IPOR_RC_PEER_ALIVE, &peer->flags);
	clear_bit(IPOR_RC_PEER_UD_ONLY, &peer->flags);
	peer->give_up_at = 0;
	peer->seems_dead = false;
}

bool ipor_rc_peer_is_published(const struct ipor_conn *conn)
{
	return ipor_rc_peer_conn(conn->peer, conn->txq) == conn;
}

/*
 * A connection of RFC 4755 gives way to a lane, once the peer may take one. It
 * stays in use until that is open.
 */
void ipor_rc_peer_try_lane(struct ipor_conn *conn)
{
	struct ipor_rc_peer *peer = conn->peer;

	if (ipor_rc_peer_transport(peer) == IPOR_LANE && !peer->connecting &&
	    ipor_backoff_is_over(&peer->backoff))
		ipor_rc_peer_want(peer, conn->txq);
}

/* A successor counts as connecting until its predecessor has closed. */
void ipor_rc_peer_opened(struct ipor_conn *conn)
{
	struct ipor_rc_peer *peer = conn->peer;
	struct ipor_conn *old = ipor_rc_peer_conn(peer, conn->txq);

	if (ipor_conn_is_lane(conn)) {
		peer->took_lanes = true;
		ipor_rc_peer_allow_lanes(peer);
	}
	if (old) {
		ipor_conn_notify(old, IPOR_CONN_EV_FINISH);
		return;
	}

	ipor_rc_peer_publish(peer, conn->qp.queue, conn);
	peer->rc->event(peer->rc, peer->addr, IPOR_RC_CHANGED, IPOR_ERROR_NONE);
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
		ipor_rc_peer_reset_backoff(peer);
}

void ipor_rc_peer_closed(struct ipor_rc_peer *peer, struct ipor_conn *conn,
			 enum ipor_close_reason reason)
{
	if (peer->connecting == conn)
		peer->connecting = NULL;
	ipor_rc_peer_lost(peer, conn->txq, reason);
}

/*
 * In the worker: @path is for the next connections, and lasts until the next
 * call. If it has @changed, those by the last one close, with their backoff.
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
	ipor_rc_peer_reset_backoff(peer);
}

/*
 * Any context: the peer has sent ARP or neighbour discovery. Returns true if
 * its connections have been failing.
 */
bool ipor_rc_peer_discovered(struct ipor_rc_peer *peer)
{
	set_bit(IPOR_RC_PEER_ALIVE, &peer->flags);
	return test_bit(IPOR_RC_PEER_FAILING, &peer->flags);
}

/* In the worker: let a peer that is back from an absence connect at once. */
void ipor_rc_peer_end_backoff(struct ipor_rc_peer *peer)
{
	peer->seems_dead = false;
	if (!ipor_rc_peer_conns(peer))
		ipor_backoff_cut_short(&peer->backoff);
}

/* The first thing that stands between the peer and a new lane */
static enum ipor_no_lane ipor_rc_peer_obstacle(const struct ipor_rc_peer *peer,
					       u8 addr_flags)
{
	enum ipor_mode mode = ipor_rc_mode(peer->rc);

	if (!peer->rc->supported)
		return IPOR_NO_LANE_DEVICE;
	if (mode == IPOR_MODE_DATAGRAM)
		return IPOR_NO_LANE_MODE;
	if (!ipor_rc_may_reach(peer->rc, &addr_flags))
		return mode == IPOR_MODE_CONNECTED ? IPOR_NO_LANE_PEER_ADDRESS :
						     IPOR_NO_LANE_DATAPATH;
	if (ipor_rc_peer_refuses_lanes(peer))
		return READ_ONCE(peer->refusal);
	if (test_bit(IPOR_RC_PEER_FAILING, &peer->flags))
		return test_bit(IPOR_RC_PEER_BUSY, &peer->flags) ?
		       IPOR_NO_LANE_BUSY : IPOR_NO_LANE_FAILED;
	/* The worker's pointer is only tested, and never followed. */
	if (data_race(peer->connecting))
		return IPOR_NO_LANE_CONNECTING;
	return IPOR_NO_LANE_NO_BULK;
}

/* Why flows keep off an open lane, if they do */
static enum ipor_no_lane ipor_lane_obstacle(const struct ipor_conn *conn)
{
	if (ipor_rc_takes_all(conn->rc) || !ipor_watchdog_shuns(conn))
		return IPOR_NO_LANE_NONE;
	return conn->watchdog.outgrown ? IPOR_NO_LANE_LONG_PATH :
					 IPOR_NO_LANE_STUCK;
}

/*
 * Under RCU: add the peer's open connections to its description, and why it has
 * no lane. @addr_flags is the first byte of its link address.
 */
void ipor_rc_peer_describe(const struct ipor_rc_peer *peer, u8 addr_flags,
			   struct ipor_dest_info *info)
{
	const struct ipor_conn *conn;
	unsigned int txq;

	info->no_lane = ipor_rc_peer_obstacle(peer, addr_flags);
	for (txq = 0; txq < peer->rc->io->nr_queues; txq++) {
		conn = rcu_dereference(peer->conns[txq]);
		if (!conn)
			continue;

		info->connections++;
		info->transport = conn->transport;
		info->mtu = min(conn->cm.offer.mtu, IPOR_MAX_IP_LEN);
		if (info->no_lane && ipor_conn_is_lane(conn))
			/* A stale reason does no harm, so no lock is taken. */
			info->no_lane = data_race(ipor_lane_obstacle(conn));
	}
}

/*
 * @peer is zeroed, as is @conns, which has a pointer for each queue. @addr has
 * no flags. The peer may be freed whenever ipor_rc_peer_conns() is 0.
 */
void ipor_rc_peer_init(struct ipor_rc_peer *peer, struct ipor_rc *rc,
		       const struct ipor_addr *addr,
		       const struct ipor_sent *sent,
		       struct ipor_conn __rcu **conns)
{
	peer->rc = rc;
	peer->addr = addr;
	peer->sent = sent;
	peer->conns = conns;
	peer->flags = BIT(IPOR_RC_PEER_ALIVE);
}
