/* SPDX-License-Identifier: GPL-2.0 */
/* Limits a link's unanswered requests to the fabric. */
#ifndef _IPOR_DEST_PACER_H
#define _IPOR_DEST_PACER_H

#include "wire.h"

#define IPOR_HINT_BITS	7

/* Each class has the limit to itself, so that none waits for another. */
enum ipor_request_class {
	IPOR_REQUEST_GROUP,
	IPOR_REQUEST_DISCOVERED,	/* a peer that has just sent ARP */
	IPOR_REQUEST_NEW,		/* a peer that packets wait for */
	IPOR_REQUEST_STRANGER,		/* one owed only an ARP reply */
	IPOR_REQUEST_RETRY,		/* a peer that has asked before */
	IPOR_NR_REQUEST_CLASSES,
};

/* The sender that a remote port last named in ARP or neighbour discovery */
struct ipor_hint {
	unsigned long	at;
	u32		sender;		/* a hash of its address */
	bool		port_known;	/* so that it cannot be a flood's */
	bool		in_use;		/* by a credit; the worker's */
};

/* The right to have one request unanswered */
struct ipor_credit {
	bool			held;
	enum ipor_request_class	class;
	struct ipor_hint	*hint;
};

/* The worker's, except that NAPI writes the hints */
struct ipor_pacer {
	unsigned int		limit;
	unsigned int		used[IPOR_NR_REQUEST_CLASSES];
	struct ipor_hint	hints[1 << IPOR_HINT_BITS];
};

void ipor_pacer_hint(struct ipor_pacer *pacer, u32 source,
		     const struct ipor_addr *key);
bool ipor_pacer_take(struct ipor_pacer *pacer, struct ipor_credit *credit,
		     const struct ipor_addr *key,
		     enum ipor_request_class *class);
void ipor_pacer_give(struct ipor_pacer *pacer, struct ipor_credit *credit);

static inline void ipor_pacer_init(struct ipor_pacer *pacer, unsigned int limit)
{
	pacer->limit = limit;
}

static inline bool ipor_pacer_has_room(const struct ipor_pacer *pacer,
				       enum ipor_request_class class)
{
	return pacer->used[class] < pacer->limit;
}

#endif /* _IPOR_DEST_PACER_H */
