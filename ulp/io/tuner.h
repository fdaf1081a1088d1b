/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the longest delay of interrupts that does not slow a load down.
 *
 * A load with many requests under way gains from a delay, since TCP then sends
 * and acknowledges in larger pieces. One that waits for each answer loses the
 * whole delay. Only the rate tells them apart, so the tuner tries the next
 * level for one sample, and pauses for longer after each trial that fails.
 *
 * The kernel's DIM is not used because its first step is too small to show a
 * gain, and because it never pauses for a load that its trials keep hurting.
 */
#ifndef _IPOR_IO_TUNER_H
#define _IPOR_IO_TUNER_H

#include <linux/kernel.h>

#define IPOR_TUNER_LEVELS	3
/* In samples. Each level halves it, since their samples take longer. */
#define IPOR_TUNER_MAX_PAUSE	64

/**
 * struct ipor_tuner - the state of a search, which starts out zeroed
 * @level: for the next sample
 * @settled: the level to return to. It differs from @level during a trial.
 * @downwards: the direction of the next trial
 * @pause: the samples between the last trial and the next
 * @rested: how many of those have passed
 * @rate: of the sample before the last trial
 */
struct ipor_tuner {
	u8	level;
	u8	settled;
	bool	downwards;
	u8	pause;
	u8	rested;
	u64	rate;
};

static inline u16 ipor_tuner_usecs(const struct ipor_tuner *tuner)
{
	static const u16 usecs[IPOR_TUNER_LEVELS] = { 0, 50, 200 };

	return usecs[tuner->level];
}

static inline bool ipor_tuner_is_at_end(const struct ipor_tuner *tuner)
{
	return tuner->level == (tuner->downwards ? 0 : IPOR_TUNER_LEVELS - 1);
}

/* The longer delay saves CPU time, so it wins unless it is clearly slower. */
static inline bool ipor_tuner_trial_won(const struct ipor_tuner *tuner,
					u64 rate)
{
	if (tuner->level > tuner->settled)
		return rate * 20 >= tuner->rate * 19;
	return rate * 10 > tuner->rate * 11;
}

static inline void ipor_tuner_pause(struct ipor_tuner *tuner, u32 samples)
{
	tuner->pause = min_t(u32, samples,
			     IPOR_TUNER_MAX_PAUSE >> tuner->settled);
	tuner->rested = 0;
}

/* Go to @level, and take any trial for lost. */
static inline void ipor_tuner_fall_back(struct ipor_tuner *tuner, u8 level)
{
	bool was_trial = tuner->level != tuner->settled;

	tuner->downwards = !tuner->downwards;
	tuner->level = level;
	tuner->settled = level;
	if (was_trial)
		ipor_tuner_pause(tuner, 2 * tuner->pause + 1);
}

/* Take the @rate of a sample at @tuner->level, and choose the next level. */
static inline void ipor_tuner_step(struct ipor_tuner *tuner, u64 rate)
{
	if (tuner->level != tuner->settled) {
		if (!ipor_tuner_trial_won(tuner, rate)) {
			ipor_tuner_fall_back(tuner, tuner->settled);
			return;
		}
		tuner->settled = tuner->level;
		tuner->rate = rate;
		/* The only trial from an end would undo this one. */
		ipor_tuner_pause(tuner, ipor_tuner_is_at_end(tuner) ?
					IPOR_TUNER_MAX_PAUSE / 8 : 0);
	}

	/* A load that has lost half of its rate is another load. */
	if (++tuner->rested < tuner->pause && rate >= tuner->rate / 2)
		return;

	tuner->rate = rate;
	if (ipor_tuner_is_at_end(tuner))
		tuner->downwards = !tuner->downwards;
	tuner->level += tuner->downwards ? -1 : 1;
}

#endif /* _IPOR_IO_TUNER_H */
