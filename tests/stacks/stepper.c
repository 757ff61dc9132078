/*
 * Runs subject.c one instruction at a time, and unwinds at each. The truth is a list of the calls
 * that the processor made and has not returned from.
 *
 *     stepper LIBRARY     an ELF library, or a PE one whose sections lie as they do in memory
 */
#include "base/memory.h"
#include "check.h"
#include "random.h"
#include "stacks/unwind.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __i386__
#define SAVED REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI, REG_EIP
#define WINDOWS_CALL
#else
#define SAVED                                                                                      \
    REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,        \
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP
#define WINDOWS_CALL __attribute__((ms_abi))
#endif

#define TRAP_FLAG 0x100
#define LONGEST_CALL 8
#define COPIED 16000
#define MOST_KEPT 400
#define DAMAGED_ROUNDS 300

static struct ps_unwinder unwinder;
static struct ps_memory live;
static volatile sig_atomic_t is_stepping;
static uintptr_t stack_end;

static struct {
    uintptr_t slot, address;
} calls[PS_DEEPEST_STACK];
static size_t depth, steps, calls_of_sleepers, kept_count;
static struct {
    size_t running, asleep;
} complete;

static struct kept {
    struct ps_registers registers;
    unsigned char stack[COPIED];
    size_t size;
} kept[MOST_KEPT];

static uintptr_t address_of(const struct ps_place *place)
{
    return unwinder.modules.items[place->code].base + place->offset;
}

/* Returns whether it has all of the calls. None may be false. */
static bool check_trace(struct ps_registers registers, const struct ps_stack *stack)
{
    struct ps_trace trace;
    ps_unwind(&unwinder, registers, stack, INT64_MAX, &trace);
    CHECK(trace.count > 0);
    CHECK_EQUAL(address_of(&trace.places[0]), registers.values[PS_PC]);
    for (size_t i = 1; i < trace.count && i <= depth; i++)
        CHECK_EQUAL(address_of(&trace.places[i]) + 1, calls[depth - i].address);
    CHECK(!trace.is_whole || trace.count > depth);
    return trace.count > depth;
}

static void follow_calls(uintptr_t pc, uintptr_t sp)
{
    static uintptr_t last_pc, last_sp;
    uintptr_t top = *(const uintptr_t *)sp;
    while (depth && calls[depth - 1].slot < sp)
        depth--;
    if (sp + PS_WORD == last_sp && top > last_pc && top <= last_pc + LONGEST_CALL && pc != top) {
        calls[depth].slot = sp;
        calls[depth++].address = top;
    }
    last_pc = pc;
    last_sp = sp;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    static const int places[] = {SAVED};
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct ps_registers registers = {0};
    (void)number, (void)info;
    saved[REG_EFL] = is_stepping ? saved[REG_EFL] | TRAP_FLAG : saved[REG_EFL] & ~TRAP_FLAG;
    for (unsigned i = 0; i < PS_COUNT(places); i++)
        ps_set_register(&registers, i, (uintptr_t)saved[places[i]]);
    uintptr_t sp = registers.values[PS_SP], pc = registers.values[PS_PC];
    follow_calls(pc, sp);
    if (!depth)
        return;

    size_t size = stack_end - sp < COPIED ? stack_end - sp : COPIED;
    struct ps_stack copy = {.copy = (const unsigned char *)sp, .start = sp, .size = size};
    complete.running += check_trace(registers, &copy);
    if (steps++ % 7 == 0 && kept_count < MOST_KEPT) {
        kept[kept_count].registers = registers;
        kept[kept_count].size = size;
        memcpy(kept[kept_count++].stack, copy.copy, size);
    }
    copy.size = steps % 200;
    check_trace(registers, &copy);

    /* A thread sleeps in a function that it has just called, and /proc gives two registers. */
    if (calls[depth - 1].slot == sp) {
        registers.known = 1u << PS_SP | 1u << PS_PC;
        ps_memory_forget(&live);
        complete.asleep += check_trace(registers, &(struct ps_stack){.live = &live});
        calls_of_sleepers++;
    }
}

static void unwind_kept(struct random *random)
{
    ps_unwinder_reload(&unwinder, true);
    for (size_t i = random_below(random, 8); i < kept_count; i += 8) {
        struct ps_stack copy = {
            .copy = kept[i].stack, .start = kept[i].registers.values[PS_SP], .size = kept[i].size};
        struct ps_trace trace;
        ps_unwind(&unwinder, kept[i].registers, &copy, INT64_MAX, &trace);
        CHECK(trace.count <= PS_DEEPEST_STACK);
    }
}

/* It may give anything, but must neither fault nor hang. Then the module goes without notice. */
static void damage(uintptr_t entry)
{
    struct ps_code code = *ps_modules_find(&unwinder.modules, entry);
    struct random random = {1};
    const uintptr_t page = (uintptr_t)getpagesize();
    /* A PE file's codes are on the page after its table. */
    const uintptr_t targets[] = {code.header, code.table, code.table,
                                 code.kind == PS_CODE_PE ? code.table + page
                                                         : code.table + code.table_size};
    for (int round = 0; round < DAMAGED_ROUNDS; round++) {
        unsigned char *bytes = (unsigned char *)targets[round % PS_COUNT(targets)], before[700];
        size_t size = page - (uintptr_t)bytes % page;
        size = size < sizeof(before) ? size : sizeof(before);
        CHECK(mprotect(bytes - (uintptr_t)bytes % page, page, PROT_READ | PROT_WRITE | PROT_EXEC) ==
              0);
        memcpy(before, bytes, size);
        for (uint64_t left = 1 + random_below(&random, 24); left > 0; left--)
            bytes[random_below(&random, size)] = (unsigned char)random_below(&random, 256);
        for (size_t i = 0; i < unwinder.modules.count; i++)
            unwinder.modules.items[i].kind = PS_CODE_UNREAD;
        unwind_kept(&random);
        memcpy(bytes, before, size);
    }

    ps_unwinder_reload(&unwinder, true);
    CHECK(munmap((void *)code.header, code.table + page - code.header) == 0);
    for (size_t i = 0; i < kept_count; i++) {
        struct ps_stack copy = {
            .copy = kept[i].stack, .start = kept[i].registers.values[PS_SP], .size = kept[i].size};
        struct ps_trace trace;
        ps_unwind(&unwinder, kept[i].registers, &copy, INT64_MAX, &trace);
        CHECK(!trace.is_whole ||
              trace.places[0].code !=
                  (uint32_t)(ps_modules_find(&unwinder.modules, entry) - unwinder.modules.items));
    }
}

/* It goes where it asks to be, since nothing here relocates it. */
static uintptr_t map_windows_library(const char *path)
{
    int file = open(path, O_RDONLY);
    uint32_t signature, entry;
    uintptr_t wanted;
    CHECK(pread(file, &signature, sizeof(signature), 0x3c) > 0);
    CHECK(pread(file, &entry, sizeof(entry), signature + 40) > 0);
    CHECK(pread(file, &wanted, sizeof(wanted), signature + 48) > 0);
    void *base = mmap((void *)wanted, (size_t)lseek(file, 0, SEEK_END),
                      PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, file, 0);
    CHECK_EQUAL((uintptr_t)base, wanted);
    return (uintptr_t)base + entry;
}

__attribute__((noinline)) static int call_windows(uintptr_t entry)
{
    return ((int(WINDOWS_CALL *)(void))entry)();
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    bool is_windows = strstr(argv[1], ".dll") != NULL;
    uintptr_t entry = is_windows ? map_windows_library(argv[1])
                                 : (uintptr_t)dlsym(dlopen(argv[1], RTLD_NOW), "subject");
    CHECK(entry);
    stack_end = (uintptr_t)argv;
    ps_unwinder_reload(&unwinder, true);

    static char signal_stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof(signal_stack)}, NULL);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    is_stepping = true;
    raise(SIGTRAP);
    if (is_windows)
        call_windows(entry);
    else
        ((int (*)(void))entry)();
    is_stepping = false;

    if (ps_modules_find(&unwinder.modules, entry)->table)
        damage(entry);
    printf("{\"steps\": %zu, \"complete\": %zu, \"sleeps\": %zu, \"complete_asleep\": %zu}\n",
           steps, complete.running, calls_of_sleepers, complete.asleep);
    fflush(stdout);
    _exit(0); /* the library's destructors are gone */
}
