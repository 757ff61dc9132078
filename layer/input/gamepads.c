#include "input/gamepads.h"

#include "base/descriptor.h"
#include "base/memory.h"
#include "base/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/input.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

/* The bitmap is in hexadecimal words of this process's size, highest first. */
static bool has_any(const char *bitmap, unsigned first, unsigned last)
{
    unsigned long words[KEY_CNT / LONG_BIT];
    unsigned count = 0;
    for (char *end; count < PS_COUNT(words); count++, bitmap = end) {
        words[count] = strtoul(bitmap, &end, 16);
        if (end == bitmap)
            break;
    }
    for (unsigned bit = first; bit <= last && bit / LONG_BIT < count; bit++) {
        if (words[count - 1 - bit / LONG_BIT] >> bit % LONG_BIT & 1)
            return true;
    }
    return false;
}

/* `text` is zeroed, and stays so if the kernel does not tell. */
static void read_fact(const char *root, const char *name, const char *fact, char *text, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/sys/class/input/%s/device/%s", root, name, fact);
    int file = PS_UNLESS_SANDBOXED(open(path, O_RDONLY | O_CLOEXEC));
    if (file < 0)
        return;
    if (read(file, text, size - 1) < 0)
        text[0] = '\0';
    close(file);
}

/*
 * The kernel's driver turns off a Steam Controller's mouse emulation while its device is open.
 * These are the wired one and the wireless receiver; the Deck and Steam's virtual gamepad have
 * other ids.
 */
static bool changes_when_opened(const char *root, const char *name)
{
    char vendor[5] = "", product[5] = "";
    read_fact(root, name, "id/vendor", vendor, sizeof(vendor));
    read_fact(root, name, "id/product", product, sizeof(product));
    return strcmp(vendor, "28de") == 0 &&
           (strcmp(product, "1102") == 0 || strcmp(product, "1142") == 0);
}

static bool is_gamepad(const char *root, const char *name)
{
    char bitmap[512] = "";
    read_fact(root, name, "capabilities/key", bitmap, sizeof(bitmap));
    return has_any(bitmap, BTN_JOYSTICK, BTN_THUMBR) && !has_any(bitmap, KEY_Q, KEY_P);
}

static void start_polling(const struct ps_gamepads *gamepads, struct ps_polled_file *file,
                          int descriptor)
{
    *file = (struct ps_polled_file){descriptor, ps_identify(descriptor)};
    epoll_ctl(gamepads->epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN});
}

static bool is_open(const struct ps_polled_file *file)
{
    return file->identity.inode && ps_is_still(file->descriptor, file->identity);
}

static void forget(const struct ps_gamepads *gamepads, struct ps_polled_file *file)
{
    if (is_open(file)) {
        /* Closing would not do that while a forked child has a copy. */
        epoll_ctl(gamepads->epoll, EPOLL_CTL_DEL, file->descriptor, NULL);
        close(file->descriptor);
    }
    *file = (struct ps_polled_file){0};
}

static void add_device(struct ps_gamepads *gamepads, int folder, const char *name)
{
    struct stat status;
    if (PS_UNLESS_SANDBOXED(fstatat(folder, name, &status, 0)) != 0)
        return;
    struct ps_polled_file *unused = NULL;
    for (int i = 0; i < PS_MOST_GAMEPADS; i++) {
        if (gamepads->devices[i].identity.inode == status.st_ino)
            return;
        if (!gamepads->devices[i].identity.inode)
            unused = &gamepads->devices[i];
    }
    int descriptor = ps_above_standard_streams(
        unused ? openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1);
    if (descriptor < 0)
        return;
    ioctl(descriptor, EVIOCSCLOCKID, &(int){CLOCK_MONOTONIC});
    start_polling(gamepads, unused, descriptor);
}

static void scan(struct ps_gamepads *gamepads)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/dev/input", gamepads->root);
    /* A new device becomes readable a moment after it appears, when its owner is set. */
    inotify_add_watch(gamepads->folder.descriptor, path, IN_CREATE | IN_ATTRIB);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, "event", 5) == 0 && is_gamepad(gamepads->root, entry->d_name) &&
            !changes_when_opened(gamepads->root, entry->d_name))
            add_device(gamepads, dirfd(folder), entry->d_name);
    }
    closedir(folder);
}

void ps_gamepads_open(struct ps_gamepads *gamepads, const char *root, int epoll,
                      struct ps_hearing *hearing)
{
    *gamepads = (struct ps_gamepads){.hearing = hearing, .root = root, .epoll = epoll};
    ps_arrival_advance(&gamepads->arrival);
    start_polling(gamepads, &gamepads->folder,
                  ps_above_standard_streams(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)));
    scan(gamepads);
}

void ps_gamepads_close(struct ps_gamepads *gamepads)
{
    forget(gamepads, &gamepads->folder);
    for (int i = 0; i < PS_MOST_GAMEPADS; i++)
        forget(gamepads, &gamepads->devices[i]);
}

static void on_event(struct ps_gamepads *gamepads, const struct input_event *event)
{
    bool is_hat = event->type == EV_ABS && event->code >= ABS_HAT0X && event->code <= ABS_HAT3Y;
    bool is_button = event->type == EV_KEY && event->code >= BTN_MISC;
    if (!is_button && event->type != EV_ABS)
        return;
    uint64_t time_us = (uint64_t)event->input_event_sec * 1000000 + event->input_event_usec;
    ps_hear(gamepads->hearing,
            &(struct ps_heard){.kind = PS_INPUT_GAMEPAD,
                               .is_press = is_button ? event->value == 1 : is_hat && event->value,
                               .stamp = {time_us, PS_US},
                               .arrival = &gamepads->arrival});
}

/* Returns false once it has been unplugged. */
static bool read_device(struct ps_gamepads *gamepads, int descriptor)
{
    struct input_event events[64];
    ssize_t size;
    while ((size = read(descriptor, events, sizeof(events))) > 0) {
        ps_arrival_extend(&gamepads->arrival);
        for (size_t i = 0; i < (size_t)size / sizeof(*events); i++)
            on_event(gamepads, &events[i]);
    }
    return size < 0 && errno == EAGAIN;
}

void ps_gamepads_read(struct ps_gamepads *gamepads)
{
    ps_arrival_advance(&gamepads->arrival);
    for (int i = 0; i < PS_MOST_GAMEPADS; i++) {
        struct ps_polled_file *device = &gamepads->devices[i];
        if (!is_open(device) || !read_device(gamepads, device->descriptor))
            forget(gamepads, device);
    }
    char changes[4096];
    if (is_open(&gamepads->folder) &&
        read(gamepads->folder.descriptor, changes, sizeof(changes)) > 0 && !ps_is_sandboxed())
        scan(gamepads);
}
