// SPDX-License-Identifier: GPL-2.0
/* Which connection a peer tries next, and when. */

#include "conn.h"

#define IPOR_MAX_CONN_DELAY	(16 * HZ)
#define IPOR_SHUN_REFUSED	(60 * HZ)
#define IPOR_SHUN_UNKNOWN	(3600 * HZ)
/* How long a live peer may give no connection before UD's MTU applies to it */
#define IPOR_GIVE_UP_ALIVE	(10 * HZ)
/* The same for any peer. The stack stops sending to a dead one sooner. */
#define IPOR_GIVE_UP_ANY	(90 * HZ)

/* The best transport that both ends may have */
enum ipor_transport ipor_peer_transport(const struct ipor_peer *peer)
{
	enum ipor_mode mode = ipor_link_mode(peer->dest.link);

	if (mode == IPOR_MODE_DATAGRAM || !peer->dest.link->listeners[IPOR_RC])
		return IPOR_UD;
	if (time_is_before_eq_jiffies64(READ_ONCE(peer->lanes_at)))
		return IPOR_LANE;
	return mode == IPOR_MODE_CONNECTED ? IPOR_RC : IPOR_UD;
}

bool ipor_peer_may_dial(const struct ipor_peer *peer)
{
	return time_is_before_eq_jiffies64(READ_ONCE(peer->dial_at));
}

/*
 * Returns true while a connection is on its way, which held packets may need.
 * One at a time, so that a dead or busy peer costs one request, not one per queue.
 */
bool ipor_peer_dial(struct ipor_peer *peer)
{
	enum ipor_transport transport;
	unsigned int queue;

	for_each_set_bit(queue, peer->wanted, peer->dest.link->nr_queues) {
		if (peer->dialling)
			break;
		if (rcu_access_pointer(peer->conns[queue]))
			continue;

		transport = ipor_peer_transport(peer);
		if (transport == IPOR_UD || !ipor_peer_may_dial(peer)) {
			clear_bit(queue, peer->wanted);
		} else {
			__set_bit(queue, peer->fresh);
			ipor_conn_dial(peer, queue, transport);
		}
	}
	return peer->dialling;
}

/* The peer has spoken. If it has no connection, it may be back from an absence. */
void ipor_peer_end_pause(struct ipor_peer *peer)
{
	peer->silent = false;
	if (!peer->nr_conns)
		WRITE_ONCE(peer->dial_at, 0);
}

/* A connection has just opened, or was open until now. */
void ipor_peer_forget_failures(struct ipor_peer *peer)
{
	clear_bit(IPOR_PEER_ALIVE, &peer->flags);
	clear_bit(IPOR_PEER_UD_ONLY, &peer->flags);
	peer->give_up_at = 0;
	peer->silent = false;
}

/* The first retry comes at once. */
static void ipor_peer_pause(struct ipor_peer *peer)
{
	bool alive = test_bit(IPOR_PEER_ALIVE, &peer->flags);
	u64 now = get_jiffies_64();

	bitmap_zero(peer->fresh, IPOR_MAX_QUEUES);
	WRITE_ONCE(peer->dial_at, now + peer->conn_delay);
	WRITE_ONCE(peer->conn_delay, min_t(unsigned long, 2 * peer->conn_delay ?: HZ / 2,
					   IPOR_MAX_CONN_DELAY));

	/* A route keeps a lower MTU for ten minutes, so an absent peer must not lower it. */
	peer->give_up_at = min_not_zero(peer->give_up_at,
					now + (alive ? IPOR_GIVE_UP_ALIVE : IPOR_GIVE_UP_ANY));
	if (now >= peer->give_up_at)
		set_bit(IPOR_PEER_UD_ONLY, &peer->flags);
}

void ipor_peer_conn_ended(struct ipor_peer *peer, unsigned int queue,
			  enum ipor_ending ending)
{
	static const enum ipor_error errors[] = {
		[IPOR_ENDED_BADLY]	= IPOR_ERROR_CONN_FAILED,
		[IPOR_ENDED_BUSY]	= IPOR_ERROR_CONN_BUSY,
		[IPOR_ENDED_REFUSED]	= IPOR_ERROR_LANES_REFUSED,
		[IPOR_ENDED_UNKNOWN]	= IPOR_ERROR_LANES_UNKNOWN,
	};

	if (errors[ending])
		ipor_dest_note_error(&peer->dest, errors[ending]);
	assign_bit(IPOR_PEER_REFUSED, &peer->flags, ending == IPOR_ENDED_BUSY);

	switch (ending) {
	case IPOR_ENDED_CLEANLY:
		break;
	case IPOR_ENDED_BADLY:
		peer->silent = true;
		ipor_peer_refresh(peer);
		fallthrough;
	case IPOR_ENDED_BUSY:
		/* Connections that fail together count once. */
		if (test_bit(queue, peer->fresh))
			ipor_peer_pause(peer);
		break;
	case IPOR_ENDED_REFUSED:
		WRITE_ONCE(peer->lanes_at, get_jiffies_64() + IPOR_SHUN_REFUSED);
		break;
	case IPOR_ENDED_UNKNOWN:
		WRITE_ONCE(peer->lanes_at, get_jiffies_64() + IPOR_SHUN_UNKNOWN);
		break;
	}

	clear_bit(queue, peer->wanted);
	ipor_dest_resend(&peer->dest);
	/* Another queue may be waiting to dial. */
	ipor_dest_poke(&peer->dest);
}
