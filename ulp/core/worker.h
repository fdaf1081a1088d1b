/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A link's one work item, which owns its control state. Every other context
 * records an event and wakes it. The worker may take RTNL, so no holder of RTNL
 * may wait for it.
 */
#ifndef _IPOR_CORE_WORKER_H
#define _IPOR_CORE_WORKER_H

#include <linux/workqueue.h>

#include "core/backoff.h"

enum ipor_event {
	IPOR_EVENT_RESTART,	/* tear the link down, and start again */
	IPOR_EVENT_FAULT,	/* the same, after a backoff */
	IPOR_EVENT_PORT,	/* the port may have changed */
	IPOR_EVENT_SUBNET,	/* any path may have changed */
	IPOR_EVENT_RX_MODE,	/* the netdev's multicast list has changed */
	IPOR_EVENT_ADDRESS,	/* the netdev or its bond has a new address */
	IPOR_EVENT_UD,		/* a UD send ring has failed or been replaced */
	IPOR_EVENT_RC,		/* a setting of connections has changed */
	IPOR_EVENT_SHRINK,	/* the table of peers is nearly full */
	IPOR_EVENT_QUEUED,	/* work waits on some layer's own list */
};

/* @run gets the events since its last call, as bits. */
struct ipor_worker {
	struct delayed_work	work;
	void (*run)(struct ipor_worker *worker, unsigned long events);
	unsigned long		events;
	bool			stopped;

	/* Only the worker uses these. */
	bool			has_deadline;
	unsigned long		deadline;
};

int ipor_workqueue_create(void);
void ipor_workqueue_destroy(void);

void ipor_worker_init(struct ipor_worker *worker,
		      void (*run)(struct ipor_worker *, unsigned long));
void ipor_worker_stop(struct ipor_worker *worker);
void ipor_worker_wake(struct ipor_worker *worker, enum ipor_event event);
bool ipor_worker_is_pending(const struct ipor_worker *worker,
			    enum ipor_event event);
void ipor_worker_run_by(struct ipor_worker *worker, unsigned long when);
bool __must_check ipor_worker_due(struct ipor_worker *worker,
				  unsigned long when);
bool __must_check ipor_worker_elapsed(struct ipor_worker *worker,
				      unsigned long since, unsigned long time);

#endif /* _IPOR_CORE_WORKER_H */
