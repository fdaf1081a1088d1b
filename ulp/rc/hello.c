// SPDX-License-Identifier: GPL-2.0
/* The private data of CM messages. A peer's is not trusted. */

#include "rc/hello.h"

/* Returns the length to send. */
u8 ipor_hello_write(struct ipor_hello *hello, enum ipor_transport transport,
		    u32 qpn, u32 buffer_size, const struct ipor_offer *offer,
		    u8 lane)
{
	u32 mtu = transport == IPOR_LANE ? offer->mtu : IPOR_CONNECTED_MTU;
	u32 size = min(buffer_size, mtu + ipor_header_len(transport));

	hello->qpn = cpu_to_be32(qpn);
	hello->recv_size = cpu_to_be32(size);
	if (transport != IPOR_LANE)
		return offsetofend(struct ipor_hello, recv_size);

	hello->version = IPOR_LANE_VERSION;
	hello->lane = lane;
	hello->features = cpu_to_be16(offer->features);
	return sizeof(*hello);
}

enum ipor_reject ipor_hello_check(const struct ipor_hello *hello,
				  enum ipor_transport transport)
{
	bool lane = transport == IPOR_LANE;

	if (be32_to_cpu(hello->recv_size) <
		    ipor_header_len(transport) + ETH_MIN_MTU ||
	    (lane && !hello->version))
		return IPOR_REJECT_MALFORMED;
	if (lane && hello->version != IPOR_LANE_VERSION)
		return IPOR_REJECT_VERSION;
	return IPOR_REJECT_NONE;
}

/* @hello has passed ipor_hello_check(). */
struct ipor_offer ipor_hello_read(const struct ipor_hello *hello,
				  enum ipor_transport transport)
{
	u32 mtu = be32_to_cpu(hello->recv_size) - ipor_header_len(transport);

	if (transport != IPOR_LANE)
		return (struct ipor_offer) { min(mtu, IPOR_MAX_IP_LEN) };
	return (struct ipor_offer) { mtu, be16_to_cpu(hello->features) };
}

enum ipor_close_reason ipor_hello_read_rejection(enum ipor_transport transport,
						 enum ib_cm_rej_reason reason,
						 const u8 *reject)
{
	switch (reason) {
	case IB_CM_REJ_TIMEOUT:
	case IB_CM_REJ_STALE_CONN:
		return IPOR_CLOSE_ERROR;
	case IB_CM_REJ_INVALID_SERVICE_ID:
		if (transport != IPOR_LANE)
			break;
		return *reject == IPOR_REJECT_VERSION ?
		       IPOR_CLOSE_LANES_VERSION : IPOR_CLOSE_LANES_UNKNOWN;
	case IB_CM_REJ_CONSUMER_DEFINED:
		if (*reject == IPOR_REJECT_BUSY)
			return IPOR_CLOSE_BUSY;
		break;
	default:
		break;
	}
	return transport == IPOR_LANE ? IPOR_CLOSE_LANES_REFUSED :
					IPOR_CLOSE_BUSY;
}
