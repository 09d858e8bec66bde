#include "bpf/service/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <sys/param.h>

enum {
    SPARE_RINGS = 16,
    /* Used rings are kept until there are this many. A batch of new ones may come on top. */
    MOST_KEPT_RINGS = 32,
};

struct Pool {
    const Probe *probe;
    pthread_t maker;
    int news;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t wanted;
    bool stopping;
    bool failed; /* no more rings are made until pool_take has reported `failure` */
    Error failure;
    size_t spare_count, free_count;
    int spare_rings[MOST_KEPT_RINGS + SPARE_RINGS];
    uint32_t spare_slots[MOST_KEPT_RINGS + SPARE_RINGS];
    /* A stack, so that the slots that still hold a used ring are the first to be filled again. */
    uint32_t free_slots[RING_SLOTS];
};

/* Puts a slot among the spare ones, or with no ring among the free ones. Needs the lock. */
static void shelve(Pool *pool, uint32_t slot, int ring)
{
    if (ring < 0) {
        pool->free_slots[pool->free_count++] = slot;
    } else {
        pool->spare_slots[pool->spare_count] = slot;
        pool->spare_rings[pool->spare_count++] = ring;
    }
}

/* Called with the lock, which it lets go of while it waits for the kernel. */
static void make_rings(Pool *pool, size_t count)
{
    uint32_t slots[SPARE_RINGS];
    int rings[SPARE_RINGS];
    Error failure;
    for (size_t i = 0; i < count; i++)
        slots[i] = pool->free_slots[--pool->free_count];
    pthread_mutex_unlock(&pool->lock);
    bool failed = probe_make_rings(pool->probe, slots, count, rings, &failure) < 0;
    pthread_mutex_lock(&pool->lock);

    for (size_t i = 0; i < count; i++)
        shelve(pool, slots[i], failed ? -1 : rings[i]);
    if (failed)
        pool->failure = failure;
    pool->failed = failed;
    eventfd_write(pool->news, 1); /* cannot fail short of 2^64 */
}

static void *keep_stocked(void *context)
{
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        /* Make them in batches: the kernel waits for one RCU grace period per batch. */
        if (pool->free_count && pool->spare_count <= SPARE_RINGS / 2 && !pool->failed)
            make_rings(pool, MIN(SPARE_RINGS - pool->spare_count, pool->free_count));
        else
            pthread_cond_wait(&pool->wanted, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void release(Pool *pool)
{
    while (pool->spare_count)
        fd_close(&pool->spare_rings[--pool->spare_count]);
    fd_close(&pool->news);
}

Pool *pool_start(Arena *arena, const Probe *probe, Error *error)
{
    Pool *pool = ARENA_NEW(arena, Pool);
    *pool = (Pool){
        .probe = probe,
        .news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wanted = PTHREAD_COND_INITIALIZER,
        .spare_count = 1,
        .spare_rings = {-1},
    };
    for (uint32_t slot = RING_SLOTS - 1; slot > 0; slot--)
        pool->free_slots[pool->free_count++] = slot;
    if (pool->news < 0) {
        error_describe_errno(error, "cannot keep rings");
    } else if (probe_make_rings(probe, pool->spare_slots, 1, pool->spare_rings, error) == 0) {
        errno = pthread_create(&pool->maker, NULL, keep_stocked, pool);
        if (!errno)
            return pool;
        error_describe_errno(error, "cannot start a thread");
    }
    release(pool);
    return NULL;
}

void pool_stop(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
    pthread_join(pool->maker, NULL);
    release(pool);
}

int pool_descriptor(const Pool *pool)
{
    return pool->news;
}

int pool_take(Pool *pool, uint32_t *slot, Error *error)
{
    int ring = -1;
    pthread_mutex_lock(&pool->lock);
    if (pool->spare_count) {
        ring = pool->spare_rings[--pool->spare_count];
        *slot = pool->spare_slots[pool->spare_count];
    } else if (pool->failed) {
        *error = pool->failure;
    } else {
        eventfd_read(pool->news, &(eventfd_t){0}); /* EAGAIN if there was none */
        error_describe(error, EAGAIN, "no ring is ready");
    }
    pool->failed = pool->failed && ring >= 0;
    if (pool->spare_count <= SPARE_RINGS / 2)
        pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
    return ring;
}

void pool_give_back(Pool *pool, uint32_t slot, int ring)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->spare_count >= MOST_KEPT_RINGS)
        fd_close(&ring);
    shelve(pool, slot, ring);
    if (ring < 0)
        pthread_cond_signal(&pool->wanted);
    pthread_mutex_unlock(&pool->lock);
}
