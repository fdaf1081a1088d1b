/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IPOR_HELLO_H
#define _IPOR_HELLO_H

#include <rdma/ib_cm.h>

#include "dest.h"

/* What the sender of a REQ or REP can receive */
struct ipor_offer {
	unsigned int	mtu;
	u16		features;
};

static inline u32 ipor_header_len(enum ipor_transport transport)
{
	return transport == IPOR_LANE ? IPOR_LANE_HLEN : IPOR_ENCAP_LEN;
}

u8 ipor_hello_write(struct ipor_hello *hello, enum ipor_transport transport,
		    u32 qpn, u32 buffer_size, u8 lane);
bool ipor_hello_is_valid(const struct ipor_hello *hello, enum ipor_transport transport);
int ipor_hello_read_reply(const struct ipor_hello *hello, enum ipor_transport transport,
			  struct ipor_offer *offer);
enum ipor_ending ipor_hello_read_rejection(enum ipor_transport transport,
					   enum ib_cm_rej_reason reason, const u8 *refusal);

#endif /* _IPOR_HELLO_H */
