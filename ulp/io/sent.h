/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts the bytes that a link sends to one peer. Each CPU has its own
 * counters, since several queues may send to the peer at once.
 */
#ifndef _IPOR_IO_SENT_H
#define _IPOR_IO_SENT_H

#include <linux/percpu.h>
#include <linux/skbuff.h>

#include "params.h"

struct ipor_sent_bytes {
	u64	by_ud;
	u64	by_conn;
};

/* All zeroes counts nothing. */
struct ipor_sent {
	struct ipor_sent_bytes __percpu	*bytes;
};

/* In the worker. If memory is short, packets go uncounted until a next call. */
static inline void ipor_sent_start(struct ipor_sent *sent)
{
	struct ipor_sent_bytes __percpu *bytes;

	if (sent->bytes)
		return;

	bytes = alloc_percpu_gfp(struct ipor_sent_bytes,
				 GFP_KERNEL | __GFP_NOWARN);
	/* Pairs with the dependent reads below. */
	smp_store_release(&sent->bytes, bytes);
}

/* Under RCU. @skb starts with the stack's header. */
static __always_inline void ipor_sent_add(const struct ipor_sent *sent,
					  enum ipor_transport transport,
					  const struct sk_buff *skb)
{
	struct ipor_sent_bytes __percpu *bytes = READ_ONCE(sent->bytes);

	if (unlikely(!bytes))
		return;

	if (transport == IPOR_UD)
		this_cpu_add(bytes->by_ud, skb->len - IPOR_HARD_LEN);
	else
		this_cpu_add(bytes->by_conn, skb->len - IPOR_HARD_LEN);
}

/* Under RCU */
static inline void ipor_sent_describe(const struct ipor_sent *sent,
				      struct ipor_dest_info *info)
{
	struct ipor_sent_bytes __percpu *bytes = READ_ONCE(sent->bytes);
	int cpu;

	if (!bytes)
		return;

	for_each_possible_cpu(cpu) {
		info->tx_bytes += READ_ONCE(per_cpu_ptr(bytes, cpu)->by_ud);
		info->tx_conn_bytes +=
			READ_ONCE(per_cpu_ptr(bytes, cpu)->by_conn);
	}
	info->tx_bytes += info->tx_conn_bytes;
}

/* Once no sender can reach @sent */
static inline void ipor_sent_free(struct ipor_sent *sent)
{
	free_percpu(sent->bytes);
}

#endif /* _IPOR_IO_SENT_H */
