// SPDX-License-Identifier: GPL-2.0
/* Unicast peers: finding their paths, and forgetting them. */

#include "conn.h"
#include "dest.h"
#include "device.h"
#include "trace.h"

#define IPOR_PEER_IDLE		(300 * HZ)
#define IPOR_UNRESOLVED_IDLE	(10 * HZ)
#define IPOR_CROWDED_PEER_IDLE	HZ
#define IPOR_THIN_TICK		(HZ / 8)

#define IPOR_PATH_MASK	(IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID |	\
			 IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_PKEY | \
			 IB_SA_PATH_REC_TRAFFIC_CLASS)

struct ipor_peer_query {
	struct ipor_query	query;
	struct ipor_peer	*peer;
};

/* Check the path, and meanwhile go on using it. */
void ipor_peer_refresh(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->path_epoch, READ_ONCE(peer->dest.link->path_epoch));
	if (!test_and_set_bit(IPOR_PEER_STALE, &peer->flags))
		ipor_dest_poke(&peer->dest);
}

/* Check the path when the next packet needs it. */
static void ipor_peer_refresh_on_use(struct ipor_peer *peer)
{
	WRITE_ONCE(peer->path_epoch, READ_ONCE(peer->dest.link->path_epoch) - 1);
}

static struct ipor_addr ipor_peer_key(const struct ipor_addr *addr)
{
	return (struct ipor_addr) { cpu_to_be32(ipor_addr_qpn(addr)), addr->gid };
}

static struct ipor_peer *ipor_peer_find(struct ipor_link *link, struct ipor_addr key)
{
	struct ipor_dest *dest;

	if (ipor_addr_qpn(&key) == IPOR_MULTICAST_QPN)
		return NULL;

	dest = ipor_dest_find(link, &key);
	return dest ? ipor_peer_of(dest) : NULL;
}

static void ipor_peer_take_hint(struct ipor_peer *peer, u32 port, bool to_group)
{
	bool roce = ipor_link_is_roce(peer->dest.link);
	bool resolved = rcu_access_pointer(peer->dest.ah);
	bool moved = !roce && READ_ONCE(peer->dest.lid) != port;

	set_bit(IPOR_PEER_ALIVE, &peer->flags);
	if (to_group)
		WRITE_ONCE(peer->doubted_at, jiffies);
	if (!roce && !moved && !READ_ONCE(peer->conn_delay))
		return;
	if (time_in_range(jiffies, peer->heard, peer->heard + HZ))
		return;

	peer->heard = jiffies;
	set_bit(IPOR_PEER_HEARD, &peer->flags);
	/* On RoCE nothing shows a move, and every host hears a broadcast. */
	if (roce && to_group && resolved)
		ipor_peer_refresh_on_use(peer);
	else if (roce || moved)
		ipor_peer_refresh(peer);
	ipor_dest_poke(&peer->dest);
}

/*
 * An ARP or ND packet from @port, a LID or a hash of a RoCE GID, named @addr as
 * its sender. No event tells us that a peer has a new LID or MAC address, but
 * such a packet soon follows. It is only a hint: the new path still comes from the
 * fabric. One that is sent to a group also hints that the peer has restarted.
 */
void ipor_peer_heard(struct ipor_link *link, const struct ipor_addr *addr, u32 port,
		     bool to_group)
{
	struct ipor_addr key = ipor_peer_key(addr);
	struct ipor_peer *peer;

	ipor_turns_sight(&link->turns, port, &key);
	rcu_read_lock();
	peer = ipor_peer_find(link, key);
	if (peer)
		ipor_peer_take_hint(peer, port, to_group);
	rcu_read_unlock();
}

/* The peer opened a lane to us, so whatever it said before no longer holds. */
void ipor_peer_has_lanes(struct ipor_link *link, const struct ipor_addr *addr)
{
	struct ipor_peer *peer;

	rcu_read_lock();
	peer = ipor_peer_find(link, ipor_peer_key(addr));
	if (peer)
		WRITE_ONCE(peer->lanes_at, 0);
	rcu_read_unlock();
}

static bool ipor_path_changed(struct sa_path_rec *old, struct sa_path_rec *new)
{
	if (old->sl != new->sl || old->rate != new->rate || old->mtu != new->mtu ||
	    old->hop_limit != new->hop_limit ||
	    old->traffic_class != new->traffic_class)
		return true;
	if (sa_path_is_roce(new))
		return !ether_addr_equal_unaligned(old->roce.dmac, new->roce.dmac);
	return sa_path_get_dlid(old) != sa_path_get_dlid(new) ||
	       sa_path_get_slid(old) != sa_path_get_slid(new);
}

static int ipor_peer_use_path(struct ipor_peer *peer, struct sa_path_rec *path)
{
	struct ipor_link *link = peer->dest.link;
	struct rdma_ah_attr attr;
	struct ipor_ah *ah;
	int err;

	if (rcu_access_pointer(peer->dest.ah) && !ipor_path_changed(&peer->path, path))
		return 0;

	err = ib_init_ah_attr_from_path(link->ibdev, link->port, path, &attr,
					link->view.gid_attr);
	if (err)
		return err;

	ah = ipor_ah_create(link, &attr);
	rdma_destroy_ah_attr(&attr);
	if (!ah)
		return -ENOMEM;

	peer->path = *path;
	WRITE_ONCE(peer->dest.lid, be32_to_cpu(sa_path_get_dlid(path)));
	WRITE_ONCE(peer->path_mtu,
		   max(rdma_mtu_enum_to_int(link->ibdev, link->port, path->mtu), 0));
	ipor_dest_set_ah(&peer->dest, ah);

	/* Connections follow the old path, which explains any that failed. */
	ipor_conns_hang_up(peer);
	WRITE_ONCE(peer->conn_delay, 0);
	WRITE_ONCE(peer->dial_at, 0);
	return 0;
}

static void ipor_peer_end_query(struct ipor_peer *peer)
{
	if (!peer->query)
		return;

	peer->dest.link->fabric->release(&peer->query->query);
	peer->dest.answered = false;
	peer->dest.unapplied = false;
	kfree(peer->query);
	peer->query = NULL;
}

static void ipor_peer_settle(struct ipor_peer *peer, int err)
{
	trace_ipor_path(peer->dest.link->dev, &peer->dest.key, err);
	if (err) {
		ipor_count(peer->dest.link, IPOR_PATH_FAILURES);
		ipor_peer_refresh_on_use(peer);
	}
	ipor_dest_settle(&peer->dest, err);
}

static int ipor_peer_ask(struct ipor_peer *peer)
{
	struct ipor_link *link = peer->dest.link;
	struct sa_path_rec *path;
	int err;

	peer->query = kzalloc(sizeof(*peer->query), GFP_KERNEL);
	if (!peer->query)
		return -ENOMEM;

	peer->query->peer = peer;
	peer->query->query.link = link;
	peer->query->query.mask = IPOR_PATH_MASK;
	path = &peer->query->query.path;
	path->rec_type = rdma_cap_opa_ah(link->ibdev, link->port) ?
			 SA_PATH_REC_TYPE_OPA : SA_PATH_REC_TYPE_IB;
	memcpy(&path->dgid, &peer->dest.key.gid, sizeof(path->dgid));
	path->sgid = link->view.gid;
	path->pkey = cpu_to_be16(link->view.pkey);
	path->traffic_class = link->record.traffic_class;
	path->numb_path = 1;

	WRITE_ONCE(peer->path_epoch, link->path_epoch);
	clear_bit(IPOR_PEER_STALE, &peer->flags);
	ipor_count(link, IPOR_PATH_QUERIES);
	err = link->fabric->resolve(&peer->query->query);
	if (err) {
		kfree(peer->query);
		peer->query = NULL;
	}
	return err;
}

void ipor_query_done(struct ipor_query *query, int err)
{
	struct ipor_peer *peer = container_of(query, struct ipor_peer_query, query)->peer;

	spin_lock_bh(&query->link->lock);
	ipor_dest_post_answer(&peer->dest, err);
	spin_unlock_bh(&query->link->lock);
}

static void ipor_peer_take_answer(struct ipor_peer *peer)
{
	struct ipor_dest *dest = &peer->dest;
	bool answered;
	int err;

	spin_lock_bh(&dest->link->lock);
	answered = dest->answered;
	err = dest->answer;
	spin_unlock_bh(&dest->link->lock);
	if (!answered || (dest->unapplied && !ipor_dest_may_retry(dest)))
		return;

	if (!err) {
		err = ipor_peer_use_path(peer, &peer->query->query.path);
		/* What this host lacks, asking again would not bring. */
		if (err == -ENOMEM && !test_bit(IPOR_PEER_STALE, &peer->flags)) {
			if (!dest->unapplied)
				ipor_count(dest->link, IPOR_PATH_FAILURES);
			dest->unapplied = true;
			ipor_dest_settle(dest, err);
			return;
		}
	}
	ipor_peer_end_query(peer);
	ipor_peer_settle(peer, err);
}

static void ipor_peer_service(struct ipor_dest *dest)
{
	struct ipor_peer *peer = ipor_peer_of(dest);
	bool had_path = rcu_access_pointer(dest->ah);
	bool needs_path;
	int err;

	ipor_peer_take_answer(peer);
	if (test_and_clear_bit(IPOR_PEER_HEARD, &peer->flags)) {
		dest->backoff.delay = 0;
		ipor_peer_end_pause(peer);
	}

	if (rcu_access_pointer(dest->ah)) {
		if (!had_path || !ipor_peer_dial(peer))
			ipor_dest_resend(dest);
		needs_path = test_bit(IPOR_PEER_STALE, &peer->flags);
	} else {
		needs_path = !skb_queue_empty_lockless(&dest->held);
	}

	if (needs_path && !peer->query && ipor_dest_begin_asking(dest)) {
		err = ipor_peer_ask(peer);
		if (err)
			ipor_peer_settle(peer, err);
	}
}

static bool ipor_peer_is_busy(const struct ipor_dest *dest)
{
	return dest->asking || ipor_peer_of(dest)->nr_conns;
}

static bool ipor_peer_expired(const struct ipor_dest *dest)
{
	return !ipor_peer_is_busy(dest) &&
	       ipor_dest_idle_for(dest, rcu_access_pointer(dest->ah) ?
				  IPOR_PEER_IDLE : IPOR_UNRESOLVED_IDLE);
}

static void ipor_peer_describe(const struct ipor_dest *dest, struct ipor_dest_info *info)
{
	const struct ipor_peer *peer = ipor_peer_of(dest);
	const struct ipor_conn *conn;
	unsigned int queue;

	info->path_mtu = READ_ONCE(peer->path_mtu);
	info->mtu = READ_ONCE(dest->link->mcast_mtu);
	for (queue = 0; queue < dest->link->nr_queues; queue++) {
		conn = rcu_dereference(peer->conns[queue]);
		if (conn) {
			info->connections++;
			info->transport = conn->transport;
			info->mtu = conn->offer.mtu;
		}
	}
}

static void ipor_peer_retire(struct ipor_dest *dest)
{
	ipor_peer_end_query(ipor_peer_of(dest));
}

static const struct ipor_dest_ops ipor_peer_ops = {
	.service	= ipor_peer_service,
	.expired	= ipor_peer_expired,
	.describe	= ipor_peer_describe,
	.retire		= ipor_peer_retire,
};

static unsigned int ipor_peers_allowed(const struct ipor_link *link)
{
	return min(link->limits.max_peers,
		   ipor_device_allowance(link->device, IPOR_RES_DESTS, link->limits.max_dests,
					 READ_ONCE(link->peers.count)));
}

struct ipor_dest *ipor_peer_create(struct ipor_link *link,
				   const struct ipor_addr *key)
{
	unsigned int allowed = ipor_peers_allowed(link);
	struct ipor_peer *peer;
	struct ipor_dest *dest;

	if (READ_ONCE(link->peers.count) >= allowed - allowed / 8)
		ipor_wake(link, IPOR_EVENT_CROWDED);

	dest = ipor_dest_create(link, key, &ipor_peer_ops,
				struct_size(peer, conns, link->nr_queues), allowed);
	if (!IS_ERR(dest))
		set_bit(IPOR_PEER_ALIVE, &ipor_peer_of(dest)->flags);
	return dest;
}

/* Make room for new peers, by forgetting the oldest that are idle or have no path. */
void ipor_peers_thin(struct ipor_link *link)
{
	unsigned int keep = ipor_peers_allowed(link) / 4 * 3, left;
	struct ipor_dest *dest, *next;
	LIST_HEAD(unwanted);

	if (!ipor_rested(link, link->thinned, IPOR_THIN_TICK))
		return;

	link->crowded = false;
	spin_lock_bh(&link->lock);
	left = link->peers.count;
	list_for_each_entry_safe(dest, next, &link->peers.head, node) {
		if (left <= keep)
			break;
		if (ipor_peer_is_busy(dest) || (rcu_access_pointer(dest->ah) &&
						!ipor_dest_idle_for(dest, IPOR_CROWDED_PEER_IDLE)))
			continue;

		ipor_dest_condemn(dest, &unwanted);
		left--;
	}
	spin_unlock_bh(&link->lock);

	ipor_dests_remove(&unwanted);
	link->thinned = jiffies;
}
