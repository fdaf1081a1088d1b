/* SPDX-License-Identifier: GPL-2.0 */
/* The private data of CM messages. */
#ifndef _IPOR_RC_HELLO_H
#define _IPOR_RC_HELLO_H

#include <rdma/ib_cm.h>

#include "wire.h"

/* What the sender of a REQ or REP can receive */
struct ipor_offer {
	unsigned int	mtu;
	u16		features;
};

/* Why a connection closed, which decides when the next is tried */
enum ipor_close_reason {
	IPOR_CLOSE_NORMAL,
	IPOR_CLOSE_ERROR,		/* it timed out, stalled or broke */
	IPOR_CLOSE_BUSY,		/* one side is short of something */
	IPOR_CLOSE_LANES_REFUSED,	/* its settings allow no lanes */
	IPOR_CLOSE_LANES_UNKNOWN,	/* the peer does not run IPoR */
	IPOR_CLOSE_LANES_VERSION,	/* the peer's lanes are not ours */
};

static inline bool ipor_offer_equal(const struct ipor_offer *a,
				    const struct ipor_offer *b)
{
	return a->mtu == b->mtu && a->features == b->features;
}

u8 ipor_hello_write(struct ipor_hello *hello, enum ipor_transport transport,
		    u32 qpn, u32 buffer_size, const struct ipor_offer *offer,
		    u8 lane);
enum ipor_reject ipor_hello_check(const struct ipor_hello *hello,
				  enum ipor_transport transport);
struct ipor_offer ipor_hello_read(const struct ipor_hello *hello,
				  enum ipor_transport transport);
enum ipor_close_reason ipor_hello_read_rejection(enum ipor_transport transport,
						 enum ib_cm_rej_reason reason,
						 const u8 *reject);

#endif /* _IPOR_RC_HELLO_H */
