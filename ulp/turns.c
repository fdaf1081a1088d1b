// SPDX-License-Identifier: GPL-2.0
/*
 * Paces a link's requests to the fabric, so that dead or made-up peers delay no
 * live one. A live peer shows itself by ARP or neighbour discovery, which gives
 * it a rank of its own. A port that floods such packets gets one turn of that
 * rank at a time, whatever senders it names.
 */

#include <linux/hash.h>
#include <linux/jhash.h>

#include "dest.h"

#define IPOR_SIGHTING_TIME	(2 * HZ)

static u32 ipor_sender_hash(const struct ipor_addr *key)
{
	return jhash(key, sizeof(*key), 0) | 1;
}

/* From NAPI. @port stands for where the packet came from, whatever it says. */
void ipor_turns_sight(struct ipor_turns *turns, u32 port, const struct ipor_addr *key)
{
	struct ipor_sighting *sighting = &turns->sightings[hash_32(port, IPOR_SIGHTING_BITS)];

	WRITE_ONCE(sighting->sender, ipor_sender_hash(key));
	WRITE_ONCE(sighting->at, jiffies);
}

static struct ipor_sighting *ipor_sighting_find(const struct ipor_dest *dest)
{
	struct ipor_sighting *sighting = dest->link->turns.sightings;
	u32 sender = ipor_sender_hash(&dest->key);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(dest->link->turns.sightings); i++, sighting++)
		if (READ_ONCE(sighting->sender) == sender && !sighting->asking &&
		    jiffies - READ_ONCE(sighting->at) < IPOR_SIGHTING_TIME)
			return sighting;
	return NULL;
}

static enum ipor_rank ipor_dest_rank(const struct ipor_dest *dest, bool sighted)
{
	if (ipor_addr_qpn(&dest->key) == IPOR_MULTICAST_QPN)
		return IPOR_RANK_GROUP;
	if (sighted)
		return IPOR_RANK_SIGHTED;
	return rcu_access_pointer(dest->ah) || dest->error ? IPOR_RANK_AGAIN : IPOR_RANK_NEW;
}

bool ipor_turn_is_free(const struct ipor_link *link, enum ipor_rank rank)
{
	return link->turns.asking[rank] < link->fabric->turns;
}

/* If there is no turn now, @dest is serviced again when there is. */
bool ipor_turn_take(struct ipor_dest *dest)
{
	struct ipor_sighting *sighting = ipor_sighting_find(dest);
	enum ipor_rank rank = ipor_dest_rank(dest, sighting);
	struct ipor_turns *turns = &dest->link->turns;

	if (!ipor_turn_is_free(dest->link, rank)) {
		/* The newest go first, so that they do not wait out a burst of others. */
		ipor_dest_park(dest, &turns->waiting[rank], rank != IPOR_RANK_AGAIN);
		return false;
	}

	turns->asking[rank]++;
	dest->asking = true;
	dest->rank = rank;
	dest->sighting = sighting;
	if (sighting)
		sighting->asking = true;
	return true;
}

/* Harmless if @dest has no turn */
void ipor_turn_end(struct ipor_dest *dest)
{
	if (!dest->asking)
		return;

	dest->link->turns.asking[dest->rank]--;
	dest->asking = false;
	if (dest->sighting)
		dest->sighting->asking = false;
}

void ipor_turns_init(struct ipor_turns *turns)
{
	enum ipor_rank rank;

	for (rank = 0; rank < IPOR_NR_RANKS; rank++)
		INIT_LIST_HEAD(&turns->waiting[rank]);
}
