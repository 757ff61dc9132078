/* Which thread held a frame up, from its close-up. For causes.c. Plain functions. */
#ifndef PRESENTSCOPE_HOLDUPS_H
#define PRESENTSCOPE_HOLDUPS_H

#include <presentscope/causes.h>

#define PS_EXPLAINS 0.6 /* of the excess, in all of a thread's waits and work together */
#define PS_LEADS 0.25   /* for work or storage to be the cause, although a busy CPU stretched it */

extern const struct ps_finding ps_unclear;

static inline double ps_time_of(const struct ps_thread *thread, enum ps_thread_value state)
{
    return ps_or_zero(thread->values[state]);
}

static inline struct ps_finding ps_blame(enum ps_cause cause, enum ps_proof proof,
                                         const struct ps_thread *thread, double measured)
{
    return (struct ps_finding){
        .cause = cause, .proof = proof, .measured = measured, .thread = thread};
}

static inline bool ps_is_known(struct ps_finding finding)
{
    return finding.cause != PS_CAUSE_UNKNOWN;
}

/* Whether the thread's work, its wait for a CPU or its wait for storage explains the excess. */
struct ps_finding ps_examine(const struct ps_suspicion *suspicion, const struct ps_thread *thread);

/* The same, of a software renderer's threads. */
struct ps_finding ps_examine_renderer(const struct ps_suspicion *suspicion);

/* A software renderer also works on a thread that has the app's name, as when it compiles. */
struct ps_finding ps_find_drivers_thread(const struct ps_suspicion *suspicion);

/* A frame that waited for a compile is presented soon after it ends. */
bool ps_held_frame_by_compiling(const struct ps_suspicion *suspicion,
                                const struct ps_thread *thread);

/* For time outside Vulkan's calls. */
struct ps_finding ps_find_holdup(const struct ps_suspicion *suspicion);

#endif
