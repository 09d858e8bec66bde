#include "audit/job/notices.h"

#include "base/escape.h"
#include "proto/codec/message.h"

StrategyNotice *notices_add(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                            const char *text)
{
    StrategyNotice *notice = message_new(arena, &strategy_notice__descriptor);
    notice->level = level;
    notice->text = text;
    FIELD_ADD(arena, reply, notices, notice);
    return notice;
}

StrategyNotice *notices_add_line(Arena *arena, StrategyReply *reply, StrategyNotice__Level level,
                                 const char *line)
{
    return notices_add(arena, reply, level, escape_for_display(arena, line));
}

void notices_warn(Arena *arena, StrategyReply *reply, const char *message)
{
    notices_add_line(arena, reply, STRATEGY_NOTICE__LEVEL__WARNING,
                     arena_printf(arena, "spinney: %s", message));
}

void notices_inform(Arena *arena, StrategyReply *reply, const char *line)
{
    notices_add_line(arena, reply, STRATEGY_NOTICE__LEVEL__INFO, line);
}
