// SPDX-License-Identifier: GPL-2.0
/* Counts the segments of a GSO packet that crosses the driver whole. */

#include <linux/tcp.h>
#include <linux/udp.h>

#include "io/traffic.h"
#include "params.h"

/* Where the payload starts. The partial checksum is the innermost header's. */
static int ipor_gso_payload_offset(const struct sk_buff *skb)
{
	int offset = skb_checksum_start_offset(skb);
	const struct tcphdr *tcp;
	struct tcphdr copy;

	if (!skb_is_gso_tcp(skb))
		return offset + sizeof(struct udphdr);

	tcp = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	return tcp ? offset + __tcp_hdrlen(tcp) : skb->len;
}

void __ipor_traffic_add_segments(struct ipor_traffic_stats *stats,
				 const struct sk_buff *skb)
{
	unsigned int later, headers;
	int offset;

	if (unlikely(skb->ip_summed != CHECKSUM_PARTIAL))
		return;

	offset = ipor_gso_payload_offset(skb);
	if (unlikely(offset >= skb->len))
		return;

	later = (skb->len - offset - 1) / skb_shinfo(skb)->gso_size;
	headers = IPOR_ENCAP_LEN + offset - skb_network_offset(skb);
	u64_stats_update_begin(&stats->sync);
	u64_stats_add(&stats->later_segments, later);
	u64_stats_add(&stats->bytes, (u64)later * headers);
	u64_stats_update_end(&stats->sync);
}
