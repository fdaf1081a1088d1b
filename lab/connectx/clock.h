/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CONNECTX_CLOCK_H
#define CONNECTX_CLOCK_H

#include "layouts.h"
#include "qemu/timer.h"

struct timeout {
	void (*expire)(struct timeout *timeout);
	GSequenceIter *place;
	int64_t due;
};

int64_t clock_now(void);
void clock_catch_up(void);
void timeout_start(struct timeout *timeout, int64_t delay_ns);
void timeout_cancel(struct timeout *timeout);

static inline bool timeout_pending(const struct timeout *timeout)
{
	return timeout->place;
}

#endif
