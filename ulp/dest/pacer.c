// SPDX-License-Identifier: GPL-2.0
/*
 * Paces requests so that dead or made-up peers delay no live one. A live peer
 * shows itself by ARP or neighbour discovery, which puts it in a class of its
 * own. A port that floods such packets gets one credit of that class at a time,
 * whatever senders it names.
 *
 * The vendor's datapath hides the port. There a sender stays among the
 * strangers, with any flood, until it asks again or is sent something else.
 */

#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/jiffies.h>

#include "dest/pacer.h"

#define IPOR_HINT_LIFETIME	(2 * HZ)

static u32 ipor_sender_hash(const struct ipor_addr *key)
{
	return jhash(key, sizeof(*key), 0) | 1;
}

/* From NAPI. @source is the remote port whatever the packet says, or else 0. */
void ipor_pacer_hint(struct ipor_pacer *pacer, u32 source,
		     const struct ipor_addr *key)
{
	u32 sender = ipor_sender_hash(key);
	struct ipor_hint *hint;

	hint = &pacer->hints[hash_32(source ?: sender, IPOR_HINT_BITS)];
	WRITE_ONCE(hint->port_known, !!source);
	WRITE_ONCE(hint->sender, sender);
	WRITE_ONCE(hint->at, jiffies);
}

static struct ipor_hint *ipor_pacer_find_hint(struct ipor_pacer *pacer,
					      const struct ipor_addr *key)
{
	struct ipor_hint *hint = pacer->hints;
	u32 sender = ipor_sender_hash(key);

	for (; hint < pacer->hints + ARRAY_SIZE(pacer->hints); hint++)
		if (READ_ONCE(hint->sender) == sender && !hint->in_use &&
		    jiffies - READ_ONCE(hint->at) < IPOR_HINT_LIFETIME)
			return hint;
	return NULL;
}

/* Returns false if @class is full. A hint for @key first promotes @class. */
bool ipor_pacer_take(struct ipor_pacer *pacer, struct ipor_credit *credit,
		     const struct ipor_addr *key,
		     enum ipor_request_class *class)
{
	struct ipor_hint *hint = NULL;

	if (*class != IPOR_REQUEST_GROUP)
		hint = ipor_pacer_find_hint(pacer, key);
	if (hint && *class == IPOR_REQUEST_STRANGER &&
	    !READ_ONCE(hint->port_known))
		hint = NULL;
	if (hint)
		*class = IPOR_REQUEST_DISCOVERED;
	if (!ipor_pacer_has_room(pacer, *class))
		return false;

	pacer->used[*class]++;
	*credit = (struct ipor_credit) { true, *class, hint };
	if (hint)
		hint->in_use = true;
	return true;
}

/* This does nothing unless @credit is held. */
void ipor_pacer_give(struct ipor_pacer *pacer, struct ipor_credit *credit)
{
	if (!credit->held)
		return;

	pacer->used[credit->class]--;
	credit->held = false;
	if (credit->hint)
		credit->hint->in_use = false;
}
