/* SPDX-License-Identifier: GPL-2.0 */
/* A lane's credit, which says how many messages it may have under way. */
#ifndef _IPOR_RC_CREDITS_H
#define _IPOR_RC_CREDITS_H

#include <linux/bitfield.h>
#include <rdma/ib_verbs.h>

#include "wire.h"

/* Unacknowledged credit reports: a usual one, and the answer to a probe */
#define IPOR_MAX_REPORTS	2

struct ipor_conn;

/**
 * struct ipor_credits - either end's account of a lane; counts wrap at 2^32
 * @cqe: for the reports
 * @posted: the sender's receives for reports, or the receiver's sends of them
 * @consumed: how many messages the receiver had consumed at its last report
 * @credit: how many more that report allowed
 * @due_at: the receiver's count of messages for its next report
 * @probed: the receiver has had a probe since its last report
 * @period: in which the receiver last counted the lane as sharing its SRQ
 *
 * The sender's transmit lock guards its @consumed and @credit. The receiver's
 * are NAPI's.
 */
struct ipor_credits {
	struct ib_cqe	cqe;
	atomic_t	posted;
	u32		consumed;
	u32		credit;
	u32		due_at;
	bool		probed;
	unsigned long	period;
};

void ipor_credits_start(struct ipor_conn *conn);
void ipor_credits_consume(struct ipor_conn *conn, bool probe);

/* May a sender that has sent @sent messages send another? */
static inline bool ipor_credits_allow(const struct ipor_credits *credits,
				      u32 sent)
{
	return sent - credits->consumed < credits->credit;
}

/* Has the receiver reported the first @count messages as consumed? */
static inline bool ipor_credits_delivered(const struct ipor_credits *credits,
					  u32 count)
{
	return (s32)(credits->consumed - count) >= 0;
}

/* This refuses a report that gives no credit, or counts more than @sent. */
static inline bool ipor_credits_take_report(struct ipor_credits *credits,
					    u32 sent, u32 report)
{
	u32 news = (report - credits->consumed) & IPOR_REPORT_COUNT;
	u32 credit = FIELD_GET(IPOR_REPORT_CREDIT, report);

	if (!credit || news > sent - credits->consumed)
		return false;

	credits->consumed += news;
	credits->credit = credit;
	return true;
}

/* A lane that pauses keeps only the least credit beyond what it has @sent. */
static inline void ipor_credits_lapse(struct ipor_credits *credits, u32 sent)
{
	credits->credit = min(credits->credit,
			      sent - credits->consumed + IPOR_MIN_CREDIT);
}

#endif /* _IPOR_RC_CREDITS_H */
