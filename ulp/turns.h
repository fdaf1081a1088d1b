/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_TURNS_H
#define _IPOR_TURNS_H

#include "wire.h"

#define IPOR_SIGHTING_BITS	7

struct ipor_dest;
struct ipor_link;

/* Why a destination asks the fabric. No rank waits for another. */
enum ipor_rank {
	IPOR_RANK_GROUP,
	IPOR_RANK_SIGHTED,	/* a peer that has just spoken */
	IPOR_RANK_NEW,		/* a peer of which nothing is known */
	IPOR_RANK_AGAIN,	/* a peer that has a path, or failed to get one */
	IPOR_NR_RANKS,
};

/* The sender that a port named last in ARP or neighbour discovery */
struct ipor_sighting {
	unsigned long	at;
	u32		sender;		/* a hash of its address */
	bool		asking;		/* the worker's */
};

struct ipor_turns {
	unsigned int		asking[IPOR_NR_RANKS];	/* the worker's */
	struct list_head	waiting[IPOR_NR_RANKS];	/* under the link's lock */
	struct ipor_sighting	sightings[1 << IPOR_SIGHTING_BITS];
};

void ipor_turns_init(struct ipor_turns *turns);
void ipor_turns_sight(struct ipor_turns *turns, u32 port, const struct ipor_addr *key);

/* In the worker */
bool ipor_turn_is_free(const struct ipor_link *link, enum ipor_rank rank);
bool ipor_turn_take(struct ipor_dest *dest);
void ipor_turn_end(struct ipor_dest *dest);

#endif /* _IPOR_TURNS_H */
