/*
 * The layout of a black box: the file in which an app keeps its last seconds, so that they outlive
 * it. It lies in a memory file system, and the app maps it. The command turns the box of an app
 * that has died into a log.
 *
 * Both sides may be of any word size and version, so every member has a fixed size and place. A
 * different layout needs a different name for its files.
 */
#ifndef PRESENTSCOPE_BLACK_BOX_H
#define PRESENTSCOPE_BLACK_BOX_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define PS_BOX_PREFIX "presentscope-box1-"
#define PS_BOX_FOLDER "/dev/shm" /* Steam's container shares it, unlike the runtime folder */
#define PS_BOX_PRESENTS 4096
/* An app that died while it wrote may have spoilt this much of the oldest text. */
#define PS_BOX_LONGEST_WRITE (64 << 10)
/* Of the seconds to keep, no frame takes more. A freeze would push out what led to it. */
#define PS_LONGEST_PLAYED_FRAME_NS INT64_C(1000000000)
#define PS_DEVICE_LOST_REASON "the device was lost"

enum ps_box_state {
    PS_BOX_NEW,
    PS_BOX_IN_USE,
    PS_BOX_DONE, /* its app has exited, and could not remove it */
};

/* The app's own thread writes one after each present, long before the frame has its line. */
struct ps_box_present {
    _Atomic int64_t begin_ns, end_ns, number;
    _Atomic uint32_t replaces;
    _Atomic uint32_t swapchain; /* 0 while the others are not whole */
};

struct ps_box {
    _Atomic uint32_t state;
    uint32_t text_size;
    int64_t keep_ns, most_bytes; /* of the log; the second may be 0 */
    _Atomic int64_t date_ns;     /* CLOCK_REALTIME: the time that the log's file is to have */
    _Atomic uint64_t written;    /* bytes of text, of which the newest are in the ring */

    /* Unless it is 0, the file `save` is an automatic save from then on, with no newer frames. */
    _Atomic int64_t save_from_ns;
    char save[256];
    char stem[256], folder[4096]; /* for the log */

    _Atomic uint64_t present_count;
    _Atomic int64_t is_device_lost;                  /* and no swapchain has been made since */
    struct ps_box_present presents[PS_BOX_PRESENTS]; /* a ring */

    /*
     * A ring of log lines. Now and then they start afresh, with a header and the lines about each
     * swapchain, so that a log can begin at any header.
     */
    char text[];
};

_Static_assert(offsetof(struct ps_box, text) == 4672 + 32 * PS_BOX_PRESENTS, "the layout is fixed");

#endif
