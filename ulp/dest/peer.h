/* SPDX-License-Identifier: GPL-2.0 */
/* A link's unicast peers. A peer is a QPN on a remote port. */
#ifndef _IPOR_DEST_PEER_H
#define _IPOR_DEST_PEER_H

#include "dest/table.h"
#include "rc/peer.h"
#include "ud/ud.h"

/**
 * struct ipor_peers - a link's peers
 * @binding: the link's; constant, as are @ud and @rc
 * @ud: the link's
 * @rc: the link's
 * @list: the peers
 * @invalidated_at: the worker's last ipor_peers_invalidate()
 * @hurried_at: when each remote port last had a query hurried, by a hash of its
 *	LID or GID. Receivers race for these, at the cost of one query more.
 */
struct ipor_peers {
	const struct ipor_binding	*binding;
	struct ipor_ud			*ud;
	struct ipor_rc			*rc;

	struct ipor_dest_list		list;
	unsigned long			invalidated_at;
	unsigned long			hurried_at[BIT(IPOR_SOURCE_HASH_BITS)];
};

void ipor_peers_init(struct ipor_peers *peers, struct ipor_dest_table *table,
		     struct ipor_ud *ud, struct ipor_rc *rc);
void ipor_peers_stop(struct ipor_peers *peers);
void ipor_peers_invalidate(struct ipor_peers *peers);
u16 ipor_peer_select_queue(struct ipor_peers *peers, struct sk_buff *skb,
			   struct net_device *sb_dev);
void ipor_peer_send(struct ipor_peers *peers, struct ipor_queue *queue,
		    struct sk_buff *skb);
void ipor_peer_discovered(struct ipor_peers *peers,
			  const struct ipor_discovery *discovery);
void ipor_peer_rc_event(struct ipor_peers *peers,
			const struct ipor_addr *remote,
			enum ipor_rc_event event, enum ipor_error error);

#endif /* _IPOR_DEST_PEER_H */
