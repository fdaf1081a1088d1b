// SPDX-License-Identifier: GPL-2.0
/* A link's one work item, and its deadlines. */

#include <linux/random.h>
#include <linux/sched/mm.h>

#include "compat.h"
#include "core/worker.h"

#define IPOR_FIRST_BACKOFF	(HZ / 8)

static struct workqueue_struct *ipor_wq;

/**
 * ipor_worker_wake() - record an event, and have the worker run
 * @worker: the link's worker
 * @event: what has happened
 *
 * Context: Any.
 */
void ipor_worker_wake(struct ipor_worker *worker, enum ipor_event event)
{
	if (!test_and_set_bit(event, &worker->events))
		mod_delayed_work(ipor_wq, &worker->work, 0);
}

/**
 * ipor_worker_is_pending() - test for an event that the next run will get
 * @worker: the link's worker
 * @event: what has happened
 *
 * Return: true if it is pending.
 */
bool ipor_worker_is_pending(const struct ipor_worker *worker,
			    enum ipor_event event)
{
	return test_bit(event, &worker->events);
}

/**
 * ipor_worker_run_by() - have the worker run again by a deadline
 * @worker: the link's worker
 * @when: the deadline, in jiffies
 *
 * Each run starts without a deadline.
 *
 * Context: The worker.
 */
void ipor_worker_run_by(struct ipor_worker *worker, unsigned long when)
{
	if (!worker->has_deadline || time_before(when, worker->deadline))
		worker->deadline = when;
	worker->has_deadline = true;
}

/**
 * ipor_worker_due() - test a deadline, and run again by then if it has not come
 * @worker: the link's worker
 * @when: the deadline, in jiffies
 *
 * Context: The worker.
 * Return: true if it has come.
 */
bool ipor_worker_due(struct ipor_worker *worker, unsigned long when)
{
	if (time_after_eq(jiffies, when))
		return true;

	ipor_worker_run_by(worker, when);
	return false;
}

/**
 * ipor_worker_elapsed() - ipor_worker_due() for the end of an interval
 * @worker: the link's worker
 * @since: its start, which may be any time ago
 * @time: its length
 *
 * Context: The worker.
 * Return: true if it has ended.
 */
bool ipor_worker_elapsed(struct ipor_worker *worker, unsigned long since,
			 unsigned long time)
{
	return jiffies - since >= time || ipor_worker_due(worker, since + time);
}

/**
 * ipor_backoff_extend() - double a backoff after a failure
 * @backoff: the backoff
 * @limit: the longest delay, in jiffies
 *
 * The jitter keeps a subnet's hosts from retrying in step.
 */
void ipor_backoff_extend(struct ipor_backoff *backoff, unsigned long limit)
{
	backoff->delay = min(2 * backoff->delay ?: IPOR_FIRST_BACKOFF, limit);
	backoff->until = jiffies + backoff->delay -
			 get_random_u32_below(backoff->delay / 2);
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

/**
 * ipor_worker_init() - set a worker up
 * @worker: the link's worker
 * @run: gets the events since its last run, as bits
 */
void ipor_worker_init(struct ipor_worker *worker,
		      void (*run)(struct ipor_worker *, unsigned long))
{
	INIT_DELAYED_WORK(&worker->work, ipor_work);
	worker->run = run;
}

/**
 * ipor_worker_stop() - wait for the current run, and allow no other
 * @worker: the link's worker
 *
 * A later event still queues the work item, so call this again after the last
 * source of events has gone.
 *
 * Context: Process context, without RTNL.
 */
void ipor_worker_stop(struct ipor_worker *worker)
{
	WRITE_ONCE(worker->stopped, true);
	cancel_delayed_work_sync(&worker->work);
}

/**
 * ipor_workqueue_create() - create the workqueue that all workers share
 *
 * It is not WQ_MEM_RECLAIM: workers wait for ib_cm and ib_addr, which have no
 * rescuer.
 *
 * Return: 0, or a negative errno.
 */
int ipor_workqueue_create(void)
{
	ipor_wq = alloc_workqueue("ipor", WQ_UNBOUND, 0);
	return ipor_wq ? 0 : -ENOMEM;
}

/**
 * ipor_workqueue_destroy() - undo ipor_workqueue_create()
 */
void ipor_workqueue_destroy(void)
{
	destroy_workqueue(ipor_wq);
}
