/* SPDX-License-Identifier: GPL-2.0 */
/* How far a link has come, and what its users are told. */
#ifndef _IPOR_LINK_STATE_H
#define _IPOR_LINK_STATE_H

#include "core/worker.h"
#include "ulp.h"

enum ipor_phase {
	IPOR_PHASE_IDLE,
	IPOR_PHASE_BOUND,	/* to its port; joining the broadcast group */
	IPOR_PHASE_BUILT,	/* UD has its rings, by that group's record */
	IPOR_PHASE_LIVE,	/* packets flow */
};

struct ipor_fsm {
	bool			admin_up;	/* written under RTNL */

	/* The worker's. Others may read the first three. */
	enum ipor_state		state;
	u16			sa_status;
	enum ipor_join_refusal	refusal;
	enum ipor_phase		phase;
	enum ipor_state		logged_state;
	u8			announcements;	/* made since it went live */
	u8			refusals;	/* of a rejoin, in a row */
	struct ipor_backoff	bind_backoff;
	unsigned long		live_at;
};

void ipor_fsm_init(struct ipor_link *link);
void ipor_fsm_exit(struct ipor_link *link);
void ipor_fsm_status(const struct ipor_link *link, struct ipor_status *status);

#endif /* _IPOR_LINK_STATE_H */
