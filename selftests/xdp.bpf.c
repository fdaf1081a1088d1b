// SPDX-License-Identifier: GPL-2.0
/* For xdp.sh: a UDP packet's port says what to do with it. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/if_infiniband.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define ETHERNET_IFINDEX	1000

enum { DROP = 7001, ABORT, TX, REDIRECT, TO_ETHERNET, TRUNCATE };

struct frame {
	__u8		dest[INFINIBAND_ALEN];
	__be16		proto;
	__be16		reserved;
	struct iphdr	ip;
	struct udphdr	udp;
	__u8		sender[INFINIBAND_ALEN];	/* the start of the payload */
};

static __always_inline void turn_round(struct frame *frame)
{
	__be32 address = frame->ip.saddr;
	__be16 port = frame->udp.source;

	__builtin_memcpy(frame->dest, frame->sender, sizeof(frame->dest));
	frame->ip.saddr = frame->ip.daddr;
	frame->ip.daddr = address;
	frame->udp.source = frame->udp.dest;
	frame->udp.dest = port;
}

static __always_inline int to_ethernet(struct xdp_md *ctx, struct frame *frame)
{
	struct ethhdr *eth = (struct ethhdr *)&frame->ip - 1;

	__builtin_memset(eth->h_dest, 0xff, ETH_ALEN);
	eth->h_proto = bpf_htons(ETH_P_IP);
	bpf_xdp_adjust_head(ctx, offsetof(struct frame, ip) - ETH_HLEN);
	return bpf_redirect(ETHERNET_IFINDEX, 0);
}

static __always_inline int obey(struct xdp_md *ctx)
{
	struct frame *frame = (void *)(long)ctx->data;

	if ((void *)(frame + 1) > (void *)(long)ctx->data_end ||
	    frame->proto != bpf_htons(ETH_P_IP) || frame->ip.protocol != IPPROTO_UDP)
		return XDP_PASS;

	switch (bpf_ntohs(frame->udp.dest)) {
	case DROP:
		return XDP_DROP;
	case ABORT:
		return XDP_ABORTED;
	case TX:
		turn_round(frame);
		return XDP_TX;
	case REDIRECT:
		turn_round(frame);
		return bpf_redirect(ctx->ingress_ifindex, 0);
	case TO_ETHERNET:
		return to_ethernet(ctx, frame);
	case TRUNCATE:
		bpf_xdp_adjust_tail(ctx, ETH_HLEN - bpf_xdp_get_buff_len(ctx));
		return XDP_PASS;
	}
	return XDP_PASS;
}

SEC("xdp") int linear(struct xdp_md *ctx)
{
	return obey(ctx);
}

SEC("xdp.frags") int frags(struct xdp_md *ctx)
{
	return obey(ctx);
}

char LICENSE[] SEC("license") = "GPL";
