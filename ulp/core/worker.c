// SPDX-License-Identifier: GPL-2.0
/* A link's one work item, and its deadlines. */

#include <linux/sched/mm.h>

#include "compat.h"
#include "core/worker.h"

static struct workqueue_struct *ipor_wq;

/* In any context: record @event, and have the worker run. */
void ipor_worker_wake(struct ipor_worker *worker, enum ipor_event event)
{
	if (!test_and_set_bit(event, &worker->events))
		mod_delayed_work(ipor_wq, &worker->work, 0);
}

/* Will the next run get @event? */
bool ipor_worker_is_pending(const struct ipor_worker *worker,
			    enum ipor_event event)
{
	return test_bit(event, &worker->events);
}

/* In the worker: run again by @when. Each run starts without a deadline. */
void ipor_worker_run_by(struct ipor_worker *worker, unsigned long when)
{
	if (!worker->has_deadline || time_before(when, worker->deadline))
		worker->deadline = when;
	worker->has_deadline = true;
}

/* In the worker: has @when come? If not, the worker runs again by then. */
bool ipor_worker_due(struct ipor_worker *worker, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;

	ipor_worker_run_by(worker, when);
	return false;
}

/* The same for the end of an interval, which may have started any time ago */
bool ipor_worker_elapsed(struct ipor_worker *worker, unsigned long since,
			 unsigned long time)
{
	return jiffies - since >= time || ipor_worker_due(worker, since + time);
}

static void ipor_work(struct work_struct *work)
{
	struct ipor_worker *worker =
		container_of(work, typeof(*worker), work.work);
	unsigned int noio;

	if (READ_ONCE(worker->stopped))
		return;

	/* Memory reclaim may be writing pages out over this link. */
	noio = memalloc_noio_save();
	worker->has_deadline = false;
	worker->run(worker, xchg(&worker->events, 0));
	memalloc_noio_restore(noio);

	if (worker->has_deadline)
		queue_delayed_work(ipor_wq, &worker->work,
				   max_t(long, worker->deadline - jiffies, 0));
}

void ipor_worker_init(struct ipor_worker *worker,
		      void (*run)(struct ipor_worker *, unsigned long))
{
	INIT_DELAYED_WORK(&worker->work, ipor_work);
	worker->run = run;
}

/*
 * Without RTNL: wait for the current run, and allow no other. A later event
 * still queues the work item, so call this again after the last source of
 * events has gone.
 */
void ipor_worker_stop(struct ipor_worker *worker)
{
	WRITE_ONCE(worker->stopped, true);
	cancel_delayed_work_sync(&worker->work);
}

/*
 * All workers share this queue. It is not WQ_MEM_RECLAIM, because they wait for
 * ib_cm and ib_addr, which have no rescuer.
 */
int ipor_workqueue_create(void)
{
	ipor_wq = alloc_workqueue("ipor", WQ_UNBOUND, 0);
	return ipor_wq ? 0 : -ENOMEM;
}

void ipor_workqueue_destroy(void)
{
	destroy_workqueue(ipor_wq);
}
