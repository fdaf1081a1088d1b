/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link's context: the little that every layer needs of its link. No layer
 * below link/ sees more of it.
 */
#ifndef _IPOR_CORE_CTX_H
#define _IPOR_CORE_CTX_H

#include "core/port.h"
#include "core/worker.h"
#include "params.h"
#include "stats.h"

struct ipor_counters {
	unsigned long count[IPOR_NR_STATS];
};

/* The last call into the RDMA core that failed */
struct ipor_verb_error {
	const char	*verb;	/* NULL if none has */
	int		err;
	unsigned long	at;
};

struct ipor_ctx {
	/* Constant */
	struct net_device		*dev;
	struct ipor_port		*port;
	struct ib_device		*ibdev;		/* the port's */
	struct ib_pd			*pd;		/* the port's */
	struct ipor_limits		limits;
	struct ipor_counters __percpu	*counters;

	struct ipor_worker		worker ____cacheline_aligned_in_smp;

	/* Guards @verb_error. Taken with interrupts off. */
	spinlock_t			error_lock;
	struct ipor_verb_error		verb_error;
};

/* ctx.c */
int ipor_ctx_init(struct ipor_ctx *ctx, struct net_device *dev,
		  const struct ipor_config *config,
		  struct netlink_ext_ack *extack);
void ipor_ctx_exit(struct ipor_ctx *ctx);
void ipor_verb_failed(struct ipor_ctx *ctx, const char *verb, int err);
struct ipor_verb_error ipor_verb_last_error(struct ipor_ctx *ctx);

/* counters.c */
const char *ipor_stat_name(enum ipor_stat stat);
u64 ipor_stat_read(const struct ipor_ctx *ctx, enum ipor_stat stat);
void ipor_drop(struct ipor_ctx *ctx, struct sk_buff *skb, enum ipor_stat stat);
void ipor_drop_all(struct ipor_ctx *ctx, struct sk_buff_head *skbs,
		   enum ipor_stat stat);

static inline void ipor_count(struct ipor_ctx *ctx, enum ipor_stat stat)
{
	this_cpu_inc(ctx->counters->count[stat]);
}

static inline void ipor_wake(struct ipor_ctx *ctx, enum ipor_event event)
{
	ipor_worker_wake(&ctx->worker, event);
}

static inline int ipor_verb_check(struct ipor_ctx *ctx, const char *verb,
				  int err)
{
	if (unlikely(err))
		ipor_verb_failed(ctx, verb, err);
	return err;
}

static inline void *ipor_verb_check_ptr(struct ipor_ctx *ctx, const char *verb,
					void *result)
{
	ipor_verb_check(ctx, verb, PTR_ERR_OR_ZERO(result));
	return result;
}

/* Call @verb, and have the log and "ipor show" name it if it fails. */
#define ipor_verb(ctx, verb, ...) \
	ipor_verb_check(ctx, #verb, verb(__VA_ARGS__))
#define ipor_verb_ptr(ctx, verb, ...) \
	ipor_verb_check_ptr(ctx, #verb, verb(__VA_ARGS__))

static inline int ipor_qp_set_state(struct ipor_ctx *ctx, struct ib_qp *qp,
				    enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ipor_verb(ctx, ib_modify_qp, qp, &attr, IB_QP_STATE);
}

#endif /* _IPOR_CORE_CTX_H */
