// SPDX-License-Identifier: GPL-2.0
/*
 * The worker's program: it moves a link through its phases, and then keeps the
 * layers going. There is one way up, and the only way down is to the start.
 */

#include <linux/rtnetlink.h>

#include "link/link.h"
#include "trace.h"

/* Neither the end of DAD nor a port's step to Init raises an event. */
#define IPOR_MAX_PORT_POLL	(2 * HZ)
/* A link that faults sooner after going live waits longer to restart. */
#define IPOR_LINK_STABLE_TIME	(10 * HZ)
/* A new SM may not have its groups yet. So many tries take 4 to 8 s. */
#define IPOR_MAX_REFUSED_JOINS	7

static void ipor_fsm_enter(struct ipor_fsm *fsm, enum ipor_phase phase)
{
	WARN_ON_ONCE(phase != IPOR_PHASE_IDLE && phase != fsm->phase + 1);
	fsm->phase = phase;
}

static void __ipor_fsm_set(struct ipor_link *link, enum ipor_state state)
{
	static const char * const names[] = IPOR_STATE_NAMES;
	struct ipor_fsm *fsm = &link->fsm;

	ASSERT_RTNL();
	trace_ipor_state(link->ctx.dev, names[state]);
	WRITE_ONCE(fsm->state, state);
	link->changed(link->ctx.dev, IPOR_CHANGE_STATE);
	if (state == IPOR_STATE_JOINING || state == fsm->logged_state)
		return;

	fsm->logged_state = state;
	if (state != IPOR_STATE_DOWN && state != IPOR_STATE_RUNNING &&
	    net_ratelimit())
		netdev_info(link->ctx.dev, "no carrier: %s\n", names[state]);
}

/* Set the state that users see, which says why the link is not live. */
static void ipor_fsm_set(struct ipor_link *link, enum ipor_state state)
{
	if (state == link->fsm.state)
		return;

	rtnl_lock();
	__ipor_fsm_set(link, state);
	rtnl_unlock();
}

/* Always takes RTNL. Returns whether this run may still change the netdev. */
static bool ipor_fsm_lock_netdev(struct ipor_link *link)
{
	rtnl_lock();
	return link->fsm.admin_up &&
	       !ipor_worker_is_pending(&link->ctx.worker, IPOR_EVENT_RESTART);
}

/* From any phase to IDLE */
static void ipor_fsm_reset(struct ipor_link *link)
{
	enum ipor_phase phase = link->fsm.phase;

	if (phase >= IPOR_PHASE_LIVE) {
		rtnl_lock();
		ipor_io_stop(&link->io);
		__ipor_fsm_set(link, IPOR_STATE_JOINING);
		rtnl_unlock();
	}
	if (phase >= IPOR_PHASE_BUILT) {
		ipor_rc_stop(&link->rc);
		ipor_ud_stop(&link->ud);
	}
	if (phase >= IPOR_PHASE_BOUND) {
		ipor_peers_stop(&link->peers);
		ipor_groups_stop(&link->groups);
		ipor_binding_close(&link->binding);
	}
	ipor_fsm_enter(&link->fsm, IPOR_PHASE_IDLE);
}

/* From IDLE to BOUND */
static int ipor_fsm_bind(struct ipor_link *link, struct ipor_port_info *info)
{
	int err;

	err = ipor_binding_open(&link->binding, info);
	if (err)
		return err;

	ipor_fsm_enter(&link->fsm, IPOR_PHASE_BOUND);
	if (ipor_fsm_lock_netdev(link)) {
		ipor_link_set_address(link, info);
		link->changed(link->ctx.dev, IPOR_CHANGE_ADDRESS);
	}
	rtnl_unlock();

	/* Users expect down and up to ask for the paths afresh. */
	ipor_peers_invalidate(&link->peers);
	err = ipor_groups_start(&link->groups);
	if (err)
		ipor_fsm_reset(link);
	return err;
}

/* A link that goes over to verbs, or replaces a CQ, may get a new address. */
static int ipor_fsm_settle_datapath(struct ipor_link *link, __be32 qkey)
{
	struct ipor_ud *ud = &link->ud;
	int err = -EAGAIN;

	if (!ipor_fsm_lock_netdev(link))
		goto unlock;

	err = ipor_ud_prepare(ud, qkey);
	if (err)
		goto unlock;

	ipor_link_set_rx_channels(link, ipor_rc_rx_channels(&link->rc));
	link->changed(link->ctx.dev, IPOR_CHANGE_DATAPATH);
	ipor_link_set_address(link, &link->binding.port_info);
	link->changed(link->ctx.dev, IPOR_CHANGE_ADDRESS);
	err = ipor_rc_listen(&link->rc, ud->qpn);
unlock:
	rtnl_unlock();
	return err;
}

/* From BOUND to BUILT */
static int ipor_fsm_build(struct ipor_link *link,
			  const struct ib_sa_mcmember_rec *record)
{
	int err;

	err = ipor_fsm_settle_datapath(link, record->qkey);
	if (err)
		return err;

	err = ipor_binding_set_record(&link->binding, record,
				      ipor_ud_max_mtu(&link->ud));
	if (err)
		return err;

	err = ipor_ud_open(&link->ud);
	if (err)
		return err;

	ipor_fsm_enter(&link->fsm, IPOR_PHASE_BUILT);
	return 0;
}

/* From BUILT to LIVE, unless a restart is on its way */
static void ipor_fsm_go_live(struct ipor_link *link)
{
	if (ipor_fsm_lock_netdev(link)) {
		link->changed(link->ctx.dev, IPOR_CHANGE_UD_MTU);
		ipor_rc_start(&link->rc);
		ipor_io_start(&link->io);
		ipor_ud_sync_rings(&link->ud);
		ipor_fsm_enter(&link->fsm, IPOR_PHASE_LIVE);
		link->fsm.live_at = jiffies;
		ipor_announce_start(link);
		__ipor_fsm_set(link, IPOR_STATE_RUNNING);
	}
	rtnl_unlock();
}

/* Bind the link to its port as that is now, unless it is so bound already. */
static void ipor_fsm_follow_port(struct ipor_link *link)
{
	struct ipor_fsm *fsm = &link->fsm;
	bool bound = fsm->phase != IPOR_PHASE_IDLE;
	struct ipor_port_info info;
	enum ipor_state state;

	state = ipor_port_info_probe(&link->binding, bound, &info);
	if (state == IPOR_STATE_JOINING && bound &&
	    ipor_port_info_equal(&link->binding.port_info, &info)) {
		ipor_port_info_release(&info);
		return;
	}

	ipor_fsm_reset(link);
	if ((state == IPOR_STATE_NO_PKEY && fsm->state != state) ||
	    (state == IPOR_STATE_JOINING &&
	     info.pkey_index != link->binding.port_info.pkey_index))
		ipor_ud_leave_partition(&link->ud);
	if (state == IPOR_STATE_JOINING && ipor_fsm_bind(link, &info))
		state = IPOR_STATE_NO_RESOURCES;
	if (fsm->phase == IPOR_PHASE_IDLE)
		ipor_backoff_extend(&fsm->bind_backoff, IPOR_FIRST_BACKOFF,
				    IPOR_MAX_PORT_POLL);
	ipor_fsm_set(link, state);
}

static void ipor_fsm_join_failed(struct ipor_link *link, enum ipor_error error,
				 const struct ipor_join_answer *answer)
{
	static const enum ipor_state states[] = {
		[IPOR_ERROR_REFUSED]		= IPOR_STATE_JOIN_REFUSED,
		[IPOR_ERROR_NO_ANSWER]		= IPOR_STATE_SA_SILENT,
		[IPOR_ERROR_MTU_TOO_LARGE]	= IPOR_STATE_MTU_TOO_LARGE,
		[IPOR_ERROR_NO_RESOURCES]	= IPOR_STATE_NO_RESOURCES,
	};
	struct ipor_fsm *fsm = &link->fsm;

	if (fsm->phase != IPOR_PHASE_LIVE) {
		WRITE_ONCE(fsm->sa_status, answer->sa_status);
		WRITE_ONCE(fsm->refusal, answer->cause);
		ipor_fsm_set(link, states[error]);
		return;
	}

	/* A live link carries on while it rejoins, unless it stays refused. */
	if (error == IPOR_ERROR_REFUSED &&
	    ++fsm->refused_joins >= IPOR_MAX_REFUSED_JOINS)
		ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
}

/* Act on an answer to the broadcast join: the first, or one to a rejoin. */
static void ipor_fsm_follow_broadcast(struct ipor_link *link)
{
	struct ipor_fsm *fsm = &link->fsm;
	struct ipor_join_answer answer;
	enum ipor_error error;
	int err = 0;

	if (!ipor_broadcast_poll(&link->groups, &answer))
		return;

	if (!answer.err && fsm->phase == IPOR_PHASE_BOUND) {
		err = ipor_fsm_build(link, &answer.record);
		if (ipor_worker_is_pending(&link->ctx.worker,
					   IPOR_EVENT_RESTART))
			return;
	} else if (!answer.err &&
		   !ipor_binding_has_record(&link->binding, &answer.record)) {
		ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
		return;
	}

	error = ipor_broadcast_complete(&link->groups, &answer, err);
	if (!error && !answer.err) {
		fsm->refused_joins = 0;
		if (fsm->phase == IPOR_PHASE_BUILT)
			ipor_fsm_go_live(link);
	} else if (error && answer.err != -EAGAIN) {
		/* ib_sa says -EAGAIN until it has heard where the SM is. */
		ipor_fsm_join_failed(link, error, &answer);
	}
}

static void ipor_fsm_recover(struct ipor_link *link)
{
	struct ipor_fsm *fsm = &link->fsm;

	ipor_count(&link->ctx, IPOR_STAT_FAULTS);
	if (net_ratelimit())
		netdev_warn(link->ctx.dev, "restarting after a queue fault\n");

	if (time_after(jiffies, fsm->live_at + IPOR_LINK_STABLE_TIME))
		ipor_backoff_reset(&fsm->bind_backoff);
	ipor_backoff_extend(&fsm->bind_backoff, IPOR_FIRST_BACKOFF,
			    IPOR_MAX_PORT_POLL);
	ipor_fsm_reset(link);
}

static void ipor_fsm_service(struct ipor_link *link, unsigned long events)
{
	bool live = link->fsm.phase == IPOR_PHASE_LIVE;

	if (events & BIT(IPOR_EVENT_SUBNET)) {
		ipor_peers_invalidate(&link->peers);
		ipor_groups_retry_soon(&link->groups);
	}
	ipor_groups_service(&link->groups, events & BIT(IPOR_EVENT_RX_MODE),
			    live);
	ipor_dest_table_service(&link->dests);
	/* A new peer has begun its query by now, which keeps it. */
	ipor_dest_list_expire(&link->peers.list,
			      events & BIT(IPOR_EVENT_SHRINK));
	if (!live)
		return;

	ipor_ud_service(&link->ud, events & BIT(IPOR_EVENT_UD));
	ipor_rc_service(&link->rc, events & BIT(IPOR_EVENT_RC));
	ipor_announce_service(link, events & BIT(IPOR_EVENT_ADDRESS));
}

static void ipor_fsm_run(struct ipor_worker *worker, unsigned long events)
{
	struct ipor_link *link =
		container_of(worker, typeof(*link), ctx.worker);
	struct ipor_fsm *fsm = &link->fsm;

	if (!READ_ONCE(fsm->admin_up)) {
		ipor_fsm_reset(link);
		ipor_fsm_set(link, IPOR_STATE_DOWN);
		return;
	}

	if (events & BIT(IPOR_EVENT_RESTART)) {
		ipor_fsm_reset(link);
		ipor_backoff_reset(&fsm->bind_backoff);
	} else if (events & BIT(IPOR_EVENT_FAULT) &&
		   fsm->phase >= IPOR_PHASE_BUILT) {
		ipor_fsm_recover(link);
	}

	if (events & BIT(IPOR_EVENT_PORT) ||
	    (fsm->phase == IPOR_PHASE_IDLE &&
	     ipor_backoff_is_over(&fsm->bind_backoff)))
		ipor_fsm_follow_port(link);
	if (fsm->phase == IPOR_PHASE_IDLE) {
		ipor_worker_run_by(worker, fsm->bind_backoff.until);
		return;
	}

	ipor_fsm_follow_broadcast(link);
	ipor_fsm_service(link, events);
}

static void ipor_fsm_set_admin(struct ipor_link *link, bool up)
{
	ASSERT_RTNL();
	WRITE_ONCE(link->fsm.admin_up, up);
	ipor_wake(&link->ctx, IPOR_EVENT_RESTART);
	link->changed(link->ctx.dev, IPOR_CHANGE_STATE);
}

/* Under RTNL: ask the worker to make the link live. */
void ipor_link_up(struct ipor_link *link)
{
	/* Users expect down and up to read the port afresh. */
	ipor_port_invalidate(link->ctx.port);
	ipor_fsm_set_admin(link, true);
}

/* Under RTNL: stop the link's packets now, and have the worker do the rest. */
void ipor_link_down(struct ipor_link *link)
{
	ipor_io_stop(&link->io);
	ipor_ud_down(&link->ud);
	ipor_fsm_set_admin(link, false);
}

/* The state that users see. The worker may lag behind the last up or down. */
enum ipor_state ipor_link_state(const struct ipor_link *link)
{
	enum ipor_state state = READ_ONCE(link->fsm.state);

	if (!READ_ONCE(link->fsm.admin_up))
		return IPOR_STATE_DOWN;
	if (state == IPOR_STATE_DOWN ||
	    (state == IPOR_STATE_RUNNING && !ipor_io_is_live(&link->io)))
		return IPOR_STATE_JOINING;
	return state;
}

void ipor_fsm_init(struct ipor_link *link)
{
	ipor_worker_init(&link->ctx.worker, ipor_fsm_run);
}

/* Stop the worker, and undo its work. No new source of events may appear. */
void ipor_fsm_exit(struct ipor_link *link)
{
	ipor_worker_stop(&link->ctx.worker);
	ipor_fsm_reset(link);
	ipor_worker_stop(&link->ctx.worker);
}
