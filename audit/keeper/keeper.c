#include "audit/index/compact.h"
#include "audit/index/own_cache.h"
#include "audit/job/request.h"
#include "audit/keeper/steps.h"
#include "base/escape.h"
#include "base/path.h"
#include "diagnosis/report/wording.h"
#include "proto/codec/message.h"

typedef struct OpenTicket {
    Ticket ticket;
    bool is_noted; /* it goes once the reply, which points into it, has been sent */
    struct OpenTicket *next;
} OpenTicket;

typedef struct {
    Keeper *keeper;
    OpenTicket *open, *unused;
    Remembered *remembered;
} Desk;

KeeperReply *keeper_reply_new(Arena *arena)
{
    KeeperReply *reply = message_new(arena, &keeper_reply__descriptor);
    reply->reply = message_new(arena, &strategy_reply__descriptor);
    return reply;
}

static const char *in_words(Arena *arena, const Error *error)
{
    return arena_printf(arena, "spinney: %s", escape_for_display(arena, error->message));
}

static int open_index(Keeper *keeper, const Action *given, const char *home, Error *error)
{
    Arena *arena = keeper->arena;
    Action folders = *given;
    folders.workspace = folders.exec_root = path_resolve(arena, given->workspace);
    folders.output_base = path_resolve(arena, given->output_base);
    if (profile_keys_open(arena, &keeper->options->policy, &folders, home, &keeper->profiles,
                          error) < 0)
        return -1;
    Places places = {folders.workspace, folders.output_base, home};
    return (keeper->index = index_open(arena, &places, true, error)) ? 0 : -1;
}

static int begin_build(Keeper *keeper, KeeperReply *reply, Error *error)
{
    index_begin_build(keeper->index);
    if (keeper->settings->observed_inputs)
        review_fetches(keeper, keeper->arena, reply);
    return index_flush(keeper->index, error);
}

Keeper *keeper_open(Arena *arena, const KeeperRequest *request, const JobOptions *options,
                    const char *home, KeeperReply *reply)
{
    const BuildSettings *settings = request->settings;
    Keeper *keeper = ARENA_NEW(arena, Keeper);
    *keeper = (Keeper){
        .arena = arena,
        .settings = settings,
        .options = options,
        .audits = request->about->audit,
        .strategies = string_hash(0, settings->strategies),
    };
    Error error;
    if (!keeper->audits &&
        gate_open(arena, options->fail_on, settings->baseline, &keeper->gate, &error) < 0)
        reply->refusal = in_words(arena, &error);
    else if (open_index(keeper, request->about->action, home, &error) < 0 ||
             begin_build(keeper, reply, &error) < 0)
        reply->reply->failure = in_words(arena, &error);
    else
        return keeper;
    return NULL;
}

/* Takes over the arena that holds the request. */
static Ticket *open_ticket(Desk *desk, Arena *arena, KeeperRequest *request, Error *error)
{
    StrategyRequest *about = request->about;
    if (!about || !about->action)
        return error_set_null(error, EINVAL, "the plan has no action");
    const Action *remembered = desk->remembered ? desk->remembered->action : NULL;
    if (request_restore_inputs(arena, about, remembered, error) < 0)
        return NULL;
    if (about->remember_inputs) {
        remembered_release(desk->remembered);
        desk->remembered = ARENA_NEW(desk->keeper->arena, Remembered);
        *desk->remembered = (Remembered){.arena = *arena, .action = about->action, .users = 1};
        *arena = arena_like(arena);
    }
    OpenTicket *open = desk->unused ?: ARENA_NEW(desk->keeper->arena, OpenTicket);
    desk->unused = open->next;
    *open = (OpenTicket){
        .ticket = {.arena = *arena,
                   .plan = request,
                   .action = about->action,
                   .remembered = desk->remembered},
        .next = desk->open,
    };
    *arena = arena_like(arena);
    if (desk->remembered)
        desk->remembered->users++;
    desk->open = open;
    return &open->ticket;
}

static OpenTicket *find_ticket(const Desk *desk, uint32_t number)
{
    OpenTicket *open = desk->open;
    while (open && open->ticket.plan->ticket != number)
        open = open->next;
    return open;
}

static void close_noted_tickets(Desk *desk)
{
    for (OpenTicket **link = &desk->open; *link;) {
        OpenTicket *open = *link;
        if (!open->is_noted) {
            link = &open->next;
            continue;
        }
        *link = open->next;
        arena_release(&open->ticket.arena);
        remembered_release(open->ticket.remembered);
        open->next = desk->unused;
        desk->unused = open;
    }
}

static void add_phrase(Arena *arena, KeeperReply *reply, size_t count, const char *phrase)
{
    if (count)
        FIELD_ADD(arena, reply, closing, escape_for_display(arena, phrase));
}

static void sum_up(Arena *arena, const Tally *tally, KeeperReply *reply)
{
    add_phrase(arena, reply, tally->unchecked_hits,
               arena_printf(arena, "%zu of those unchecked", tally->unchecked_hits));
    add_phrase(arena, reply, tally->skipped,
               arena_printf(arena, "%s and %.1f s saved by the key on reads",
                            counted(arena, tally->skipped, "run"),
                            (double)tally->skipped_micros / 1e6));
    size_t lost = 0;
    const TableEntry *dearest = tally->lost_hits.entries;
    FOR_EACH_ENTRY (file, &tally->lost_hits) {
        lost += file->number;
        dearest = file->number > dearest->number ? file : dearest;
    }
    if (lost)
        add_phrase(arena, reply, lost,
                   arena_printf(arena, "%s lost because this host has another %s%s",
                                counted(arena, lost, "hit"), dearest->key,
                                tally->lost_hits.count > 1 ? ", among others" : ""));
}

static int close_build(Keeper *keeper, Arena *arena, const KeeperRequest *request,
                       KeeperReply *reply, Error *error)
{
    Index *index = keeper->index;
    FOR_EACH_OF (const FinishedFetch *fetch, request, fetches)
        note_fetch(keeper, fetch);
    FOR_EACH_OF (const SettledAction *action, request, settled)
        index_settle(index, action->primary_output, index->build, action->identity);
    if (keeper->has_planned)
        review_regenerated(keeper, arena, reply);
    sum_up(arena, &keeper->tally, reply);
    if (index_flush(index, error) < 0)
        return -1;
    if (request->forgot_all)
        index_log_vouch(&index->log);
    return 0;
}

static int take_step(Desk *desk, Arena *arena, KeeperRequest *request, KeeperReply *reply,
                     Error *error)
{
    Keeper *keeper = desk->keeper;
    if (request->step == KEEPER_REQUEST__STEP__CLOSE)
        return close_build(keeper, arena, request, reply, error);
    if (request->step == KEEPER_REQUEST__STEP__REVIEW) {
        review_actions(keeper, keeper->arena, reply);
        return index_flush(keeper->index, error);
    }
    if (request->step == KEEPER_REQUEST__STEP__PLAN) {
        keeper->has_planned = true;
        Ticket *ticket = open_ticket(desk, arena, request, error);
        return ticket ? plan_spawn(keeper, ticket, reply, error) : -1;
    }
    OpenTicket *open = find_ticket(desk, request->ticket);
    if (!open)
        return error_set(error, EINVAL, "the spawn %u was never planned", request->ticket);
    open->is_noted = request->step == KEEPER_REQUEST__STEP__NOTE;
    if (open->is_noted)
        return note_result(keeper, &open->ticket, request, reply, error);
    if (request->step == KEEPER_REQUEST__STEP__COMPARE)
        compare_with_cache(keeper, &open->ticket, request, reply);
    else if (request->step == KEEPER_REQUEST__STEP__RECEIVE)
        receive_trace(keeper, &open->ticket, request, reply);
    else if (request->n_items)
        return match_entry(keeper, &open->ticket, request->items[0], reply, error);
    return 0;
}

/* Takes requests up to one that has a reply, and sends that. Returns 1 after CLOSE. */
static int converse(Desk *desk, int input, int output, Error *error)
{
    SCOPED_ARENA Arena arena = arena_like(desk->keeper->arena);
    KeeperReply *reply = keeper_reply_new(&arena);
    for (;;) {
        SCOPED_ARENA Arena scratch = arena_like(&arena);
        KeeperRequest *request =
            request_read_any(&scratch, input, &keeper_request__descriptor, error);
        if (!request)
            return -1;
        if (take_step(desk, &scratch, request, reply, error) < 0)
            reply->reply->failure = in_words(&arena, error);
        if (request->taken)
            continue;
        if (request_answer(&arena, output, &reply->base, error) < 0)
            return -1;
        return request->step == KEEPER_REQUEST__STEP__CLOSE;
    }
}

int keeper_serve(Keeper *keeper, int input, int output, Error *error)
{
    Desk desk = {.keeper = keeper};
    int status;
    while ((status = converse(&desk, input, output, error)) == 0)
        close_noted_tickets(&desk);
    if (status < 0)
        return error->code == ENODATA ? 0 : -1;
    /* Bazel does not wait for this, and the next keeper does. */
    if (!index_wants_compacting(keeper->index))
        return 0;
    own_cache_trim(keeper->arena, keeper->index->places.output_base, OWN_CACHE_MOST_BYTES);
    return index_compact(keeper->index, INDEX_MOST_BLOB_BYTES, error);
}
