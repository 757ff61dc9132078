/* The subscriber behind PRESENTSCOPE_LOG=debug: says what becomes of frames. The worker only. */
#ifndef PS_RUNTIME_NARRATOR_H
#define PS_RUNTIME_NARRATOR_H

#include "core/track.h"

/* Before the track is adopted. The narrator frees itself. It does nothing at a lower verbosity. */
void ps_narrate(struct ps_track *track);

#endif
