/* SPDX-License-Identifier: GPL-2.0 */
/* How many messages a connection may have under way. */
#ifndef _IPOR_IO_WINDOW_H
#define _IPOR_IO_WINDOW_H

#include <linux/ktime.h>

#define IPOR_CRAMPED_SAMPLES	3

/* Messages are numbered as their send ring numbers them. NAPI writes these. */
struct ipor_window {
	u32	size;
	u32	max_size;
	u32	in_path;	/* messages that one round trip holds */
	u32	min_rtt;	/* ns */
	u32	max_rtt;	/* ns; it fades with each sample */
	bool	long_path;	/* senders read it */
	u8	slow;		/* late samples in a row at the least size */
	u8	cramped;	/* samples in a row that needed a larger ring */

	/* From the receiver. @credit is 0 if it gives none. */
	u32	consumed;
	u32	credit;

	/* One message is timed at once. Senders write unless @timing. */
	bool	timing;
	u32	timed_end;
	u32	timed_tail;
	ktime_t	timed_at;
};

void ipor_window_init(struct ipor_window *window, u32 depth);
void ipor_window_sample(struct ipor_window *window, u32 delivered, u64 rtt);
bool ipor_window_grant(struct ipor_window *window, u32 head, u32 count,
		       u32 credit);
void ipor_window_lapse(struct ipor_window *window, u32 head);
u32 ipor_window_limit(const struct ipor_window *window, u32 tail);

/* Does the path alone hold nearly all that the ring can? */
static inline bool ipor_window_is_cramped(const struct ipor_window *window)
{
	return window->cramped == IPOR_CRAMPED_SAMPLES;
}

/* The messages from @tail to @head are under way, and the last is signalled. */
static inline void ipor_window_sent(struct ipor_window *window, u32 tail,
				    u32 head)
{
	/* Pairs with ipor_window_completed(), which has read the sample. */
	if (smp_load_acquire(&window->timing))
		return;

	window->timed_end = head;
	window->timed_tail = tail;
	window->timed_at = ktime_get();
	/* Pairs with ipor_window_completed(). */
	smp_store_release(&window->timing, true);
}

/* In NAPI: the messages before @tail have been acknowledged. */
static inline void ipor_window_completed(struct ipor_window *window, u32 tail)
{
	/* Pairs with ipor_window_sent(), which has written the sample. */
	if (!smp_load_acquire(&window->timing) ||
	    (s32)(tail - window->timed_end) < 0)
		return;

	ipor_window_sample(window, tail - window->timed_tail,
			   ktime_get() - window->timed_at);
	/* Pairs with ipor_window_sent(). */
	smp_store_release(&window->timing, false);
}

#endif /* _IPOR_IO_WINDOW_H */
