#include "stacks/perf.h"

#include "base/memory.h"
#include "base/sandbox.h"
#include "base/time.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Sixteen samples, which is 50 ms of the thread's time. */
#define DEEP_RING_SIZE (256 << 10)

#define FAULTS_RING_SIZE (32 << 10)
#define FAULTS_PER_SAMPLE 1024
#define LONGEST_FAULTS_NS (16 * PS_MS)

#define LOOP_SIZE ((uintptr_t)1024) /* in bytes of code, as memcpy has */

/* In the order of perf's mask. */
enum {
    PERF_SP = 7,
    PERF_PC
};
#ifdef __i386__
#define REGISTER_MASK 0x1ff
static const unsigned char sampled[] = {0, PS_BX, 1, 2, PS_SI, PS_DI, PS_BP, PS_SP, PS_PC};
#else
#define REGISTER_MASK 0xff01ff
static const unsigned char sampled[] = {0, PS_BX, 2,  1,  PS_SI, PS_DI, PS_BP, PS_SP, PS_PC,
                                        8, 9,     10, 11, 12,    13,    14,    15};
#endif

/* The stack's bytes follow, and then how many of them were there to copy. */
struct record {
    struct perf_event_header header;
    uint64_t time_ns, count, running_ns;
    uint64_t abi, registers[PS_COUNT(sampled)];
    uint64_t room;
};

static size_t clock_ring_size(bool is_deep)
{
    return DEEP_RING_SIZE / (is_deep ? 1 : 2);
}

size_t ps_perf_size(bool is_deep, bool with_kernel)
{
    size_t page = (size_t)getpagesize();
    return page + clock_ring_size(is_deep) + (with_kernel ? 0 : page + FAULTS_RING_SIZE);
}

static struct perf_event_mmap_page *open_ring(int tid, struct perf_event_attr event, size_t size)
{
    event.type = PERF_TYPE_SOFTWARE;
    event.size = sizeof(event);
    event.sample_type =
        PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.sample_regs_user = REGISTER_MASK;
    event.use_clockid = true;
    event.clockid = CLOCK_MONOTONIC;
    /* Nobody polls, and each wake-up costs the thread another interrupt. */
    event.watermark = true;
    event.wakeup_watermark = (uint32_t)size;
    int file = (int)PS_UNLESS_SANDBOXED(
        syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (file < 0)
        return NULL;
    void *ring =
        mmap(NULL, (size_t)getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return ring == MAP_FAILED ? NULL : ring;
}

bool ps_perf_open(struct ps_perf *perf, int tid, bool is_deep, bool with_kernel)
{
    struct perf_event_attr clock = {.config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = PS_SAMPLE_PERIOD_NS,
                                    .exclude_kernel = !with_kernel,
                                    .sample_stack_user = PS_MOST_STACK_BYTES / (is_deep ? 1 : 2)};
    /* Page faults are kernel time, yet their own samples are allowed. */
    struct perf_event_attr faults = {.config = PERF_COUNT_SW_PAGE_FAULTS,
                                     .sample_period = FAULTS_PER_SAMPLE,
                                     .exclude_kernel = true,
                                     .sample_stack_user = PS_MOST_STACK_BYTES / 4};
    *perf = (struct ps_perf){.clock = open_ring(tid, clock, clock_ring_size(is_deep)),
                             .is_deep = is_deep};
    if (perf->clock && !with_kernel)
        perf->faults = open_ring(tid, faults, FAULTS_RING_SIZE);
    return perf->clock != NULL;
}

static void copy_out(const struct perf_event_mmap_page *page, uint64_t from, void *out, size_t size)
{
    const char *data = (const char *)page + page->data_offset;
    size_t start = (size_t)(from % page->data_size), to_end = (size_t)page->data_size - start;
    size_t first = size < to_end ? size : to_end;
    memcpy(out, data + start, first);
    memcpy((char *)out + first, data, size - first);
}

/* Reads the head of the ring's next sample, and leaves the ring's tail there. */
static bool find_sample(struct perf_event_mmap_page *ring, struct record *record)
{
    while (ring && ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
        copy_out(ring, ring->data_tail, record, sizeof(*record));
        if (record->header.type == PERF_RECORD_SAMPLE && record->header.size > sizeof(*record) &&
            record->header.size == sizeof(*record) + record->room + sizeof(uint64_t))
            return true;
        if (!record->header.size)
            break;
        __atomic_store_n(&ring->data_tail, ring->data_tail + record->header.size, __ATOMIC_RELEASE);
    }
    return false;
}

static void take_sample(struct perf_event_mmap_page *ring, const struct record *record, int tid,
                        int64_t duration_ns, struct ps_stack_copies *copies)
{
    uint64_t size, stack = ring->data_tail + sizeof(*record);
    copy_out(ring, stack + record->room, &size, sizeof(size));
    struct ps_stack_copy *copy =
        duration_ns > 0 && size <= record->room ? ps_copies_add(copies, (size_t)size) : NULL;
    if (copy) {
        copy->time_ns = (int64_t)record->time_ns;
        copy->duration_ns = duration_ns;
        copy->tid = tid;
        for (size_t i = 0; i < PS_COUNT(sampled); i++)
            ps_set_register(&copy->registers, sampled[i], (uintptr_t)record->registers[i]);
        copy_out(ring, stack, copy->stack, copy->size);
    }
    __atomic_store_n(&ring->data_tail, ring->data_tail + record->header.size, __ATOMIC_RELEASE);
}

/* Where the same code faults on and on, the time that no other sample explains is its own. */
static int64_t time_in_faults(struct ps_perf *perf, const struct record *record)
{
    uintptr_t sp = (uintptr_t)record->registers[PERF_SP],
              pc = (uintptr_t)record->registers[PERF_PC];
    int64_t unexplained_ns = (int64_t)record->running_ns - perf->explained_ns;
    bool goes_on = sp == perf->fault_sp && pc - perf->fault_pc + LOOP_SIZE <= 2 * LOOP_SIZE &&
                   unexplained_ns <= LONGEST_FAULTS_NS && unexplained_ns > -PS_SAMPLE_PERIOD_NS;
    perf->fault_sp = sp;
    perf->fault_pc = pc;
    if (!goes_on || unexplained_ns > 0)
        perf->explained_ns = (int64_t)record->running_ns;
    return goes_on ? unexplained_ns : 0;
}

void ps_perf_drain(struct ps_perf *perf, int tid, struct ps_stack_copies *copies)
{
    for (struct record tick, fault;;) {
        bool has_tick = find_sample(perf->clock, &tick),
             has_fault = find_sample(perf->faults, &fault);
        if (has_fault && (!has_tick || fault.time_ns < tick.time_ns)) {
            take_sample(perf->faults, &fault, tid, time_in_faults(perf, &fault), copies);
        } else if (has_tick) {
            take_sample(perf->clock, &tick, tid, PS_SAMPLE_PERIOD_NS, copies);
            perf->explained_ns += PS_SAMPLE_PERIOD_NS;
        } else {
            return;
        }
    }
}

static void close_ring(struct perf_event_mmap_page *ring)
{
    if (ring)
        munmap(ring, (size_t)(ring->data_offset + ring->data_size));
}

void ps_perf_close(struct ps_perf *perf)
{
    close_ring(perf->clock);
    close_ring(perf->faults);
    *perf = (struct ps_perf){0};
}
