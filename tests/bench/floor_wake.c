/* The least that a layer which waits for presents on a thread must do: wake that thread. */
#include "shim.h"

#include <pthread.h>
#include <semaphore.h>

static sem_t work;

static void *take_work(void *unused)
{
    for (;;)
        sem_wait(&work);
    return unused;
}

__attribute__((constructor)) static void start_thread(void)
{
    pthread_t thread;
    sem_init(&work, 0, 0);
    pthread_create(&thread, NULL, take_work, NULL);
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    VkResult result = shim_next.QueuePresentKHR(queue, info);
    sem_post(&work);
    return result;
}

const struct shim_hook shim_hooks[] = {
    SHIM_HOOK(QueuePresentKHR, present),
    {0},
};
