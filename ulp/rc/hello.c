// SPDX-License-Identifier: GPL-2.0
/* The private data of CM messages. A peer's is not trusted. */

#include "rc/hello.h"
#include "rc/lane.h"

/* Returns the length to send. */
u8 ipor_hello_write(struct ipor_hello *hello, enum ipor_transport transport,
		    u32 qpn, u32 buffer_size, u8 lane, u8 version)
{
	u32 size = buffer_size;

	if (version < 2)
		size = min(size,
			   IPOR_CONNECTED_MTU + ipor_header_len(transport));

	hello->qpn = cpu_to_be32(qpn);
	hello->recv_size = cpu_to_be32(size);
	if (transport != IPOR_LANE)
		return offsetofend(struct ipor_hello, recv_size);

	hello->version = version;
	hello->lane = lane;
	hello->features = cpu_to_be16(ipor_lane_features(version));
	return sizeof(*hello);
}

bool ipor_hello_is_valid(const struct ipor_hello *hello,
			 enum ipor_transport transport)
{
	return be32_to_cpu(hello->recv_size) >=
		       ipor_header_len(transport) + ETH_MIN_MTU &&
	       (transport != IPOR_LANE || hello->version);
}

/* A request may name a later version than ours, but a reply must not. */
int ipor_hello_read_reply(const struct ipor_hello *hello,
			  enum ipor_transport transport,
			  struct ipor_offer *offer)
{
	bool lane = transport == IPOR_LANE;

	if (!ipor_hello_is_valid(hello, transport) ||
	    (lane && hello->version > IPOR_LANE_VERSION))
		return -EPROTO;

	offer->mtu = be32_to_cpu(hello->recv_size) - ipor_header_len(transport);
	offer->features = lane ? be16_to_cpu(hello->features) : 0;
	offer->version = lane ? hello->version : 0;
	if (offer->version < 2)
		offer->mtu = min(offer->mtu, IPOR_MAX_IP_LEN);
	return 0;
}

enum ipor_close_reason ipor_hello_read_rejection(enum ipor_transport transport,
						 enum ib_cm_rej_reason reason,
						 const u8 *refusal)
{
	switch (reason) {
	case IB_CM_REJ_TIMEOUT:
	case IB_CM_REJ_STALE_CONN:
		return IPOR_CLOSE_ERROR;
	case IB_CM_REJ_INVALID_SERVICE_ID:
		if (transport == IPOR_LANE)
			return IPOR_CLOSE_LANES_UNKNOWN;
		break;
	case IB_CM_REJ_CONSUMER_DEFINED:
		if (*refusal == IPOR_REFUSAL_BUSY)
			return IPOR_CLOSE_BUSY;
		break;
	default:
		break;
	}
	return transport == IPOR_LANE ? IPOR_CLOSE_LANES_REFUSED :
					IPOR_CLOSE_BUSY;
}
