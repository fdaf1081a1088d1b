/* SPDX-License-Identifier: GPL-2.0 */
/* What a group's join and a path's query have in common. */
#ifndef _IPOR_DEST_REQUEST_H
#define _IPOR_DEST_REQUEST_H

#include "dest/table.h"

/**
 * struct ipor_request - a join or a path query, through all its tries
 * @lock: guards the next three fields, and whatever the owner names
 * @sender: the destination whose link makes the current try, or NULL
 * @backoff: the pause before the next try
 * @answered: the fabric has given an answer that has not been polled
 * @class: in which the try was paced
 * @unanswered: the try counts against its class
 * @unapplied: the fabric has granted it, but this host lacked the resources to
 *	use the answer. Asking again would not bring those, so the same answer
 *	is polled again after the backoff.
 *
 * A try runs from ipor_request_begin() to ipor_request_end(). The last three
 * fields belong to the worker of @sender, which is serviced whenever the try
 * can go on.
 */
struct ipor_request {
	spinlock_t		lock;	/* outside the table's */
	struct ipor_dest	*sender;
	struct ipor_backoff	backoff;
	bool			answered;

	enum ipor_request_class	class;
	bool			unanswered;
	bool			unapplied;
};

bool ipor_request_begin(struct ipor_request *request, struct ipor_dest *dest,
			enum ipor_request_class class);
void ipor_request_answered(struct ipor_request *request);
bool ipor_request_poll(struct ipor_request *request);
enum ipor_error ipor_request_complete(struct ipor_request *request,
				      int fabric_err, int local_err);
void ipor_request_end(struct ipor_request *request);
void ipor_request_reset_backoff(struct ipor_request *request);
void ipor_request_back_off(struct ipor_request *request, struct ipor_dest *dest,
			   unsigned long limit);

static inline bool ipor_request_is_from(const struct ipor_request *request,
					const struct ipor_dest *dest)
{
	return READ_ONCE(request->sender) == dest;
}

#endif /* _IPOR_DEST_REQUEST_H */
