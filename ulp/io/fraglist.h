/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a forwarded TCP packet at the members of its frag_list. */
#ifndef _IPOR_IO_FRAGLIST_H
#define _IPOR_IO_FRAGLIST_H

#include "core/ctx.h"

bool ipor_fraglist_can_cut(struct sk_buff *skb);
struct sk_buff *ipor_fraglist_cut(struct ipor_ctx *ctx, struct sk_buff *skb);

#endif /* _IPOR_IO_FRAGLIST_H */
