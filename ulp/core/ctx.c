// SPDX-License-Identifier: GPL-2.0
/* A link's context, and its record of the last verb that failed. */

#include <linux/netlink.h>

#include "core/ctx.h"

/* A retry that fails like the last, within this time, is not logged again. */
#define IPOR_VERB_QUIET_TIME	(60 * HZ)

/* Set a context up, except for its worker. @dev need not be registered. */
int ipor_ctx_init(struct ipor_ctx *ctx, struct net_device *dev,
		  const struct ipor_config *config,
		  struct netlink_ext_ack *extack)
{
	struct ipor_port *port = config->port;
	int err;

	err = ipor_limits_derive(&ctx->limits, &port->ibdev->attrs,
				 port->max_mtu, config->footprint);
	if (err) {
		NL_SET_ERR_MSG(extack,
			       "The device's queues or SGE lists are too short");
		return err;
	}

	ctx->counters = alloc_percpu(struct ipor_counters);
	if (!ctx->counters)
		return -ENOMEM;

	err = ipor_port_get(port, extack);
	if (err) {
		free_percpu(ctx->counters);
		return err;
	}

	ctx->dev = dev;
	ctx->port = port;
	ctx->ibdev = port->ibdev;
	ctx->pd = port->pd;
	spin_lock_init(&ctx->error_lock);
	return 0;
}

void ipor_ctx_exit(struct ipor_ctx *ctx)
{
	free_percpu(ctx->counters);
	ipor_port_put(ctx->port);
}

/* Any context: log and record a failed call. @verb is a string constant. */
void ipor_verb_failed(struct ipor_ctx *ctx, const char *verb, int err)
{
	static DEFINE_RATELIMIT_STATE(limit, DEFAULT_RATELIMIT_INTERVAL,
				      DEFAULT_RATELIMIT_BURST);
	struct ipor_verb_error old;
	unsigned long flags;

	spin_lock_irqsave(&ctx->error_lock, flags);
	old = ctx->verb_error;
	ctx->verb_error = (struct ipor_verb_error) { verb, err, jiffies };
	spin_unlock_irqrestore(&ctx->error_lock, flags);

	if (old.err == err && !strcmp(old.verb, verb) &&
	    jiffies - old.at < IPOR_VERB_QUIET_TIME)
		return;
	if (__ratelimit(&limit))
		netdev_warn(ctx->dev, "%s failed on %s: %pe\n", verb,
			    ctx->ibdev->name, ERR_PTR(err));
}

struct ipor_verb_error ipor_verb_last_error(struct ipor_ctx *ctx)
{
	struct ipor_verb_error error;
	unsigned long flags;

	spin_lock_irqsave(&ctx->error_lock, flags);
	error = ctx->verb_error;
	spin_unlock_irqrestore(&ctx->error_lock, flags);
	return error;
}
