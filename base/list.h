/*
 * Lists in an arena, and loops over them, over a message's repeated fields and over arrays:
 *
 *     FOR_EACH (const char *name, folder_names(arena, dir, "."))
 *     FOR_EACH_OF (const Gap *gap, record->trace, gaps)
 *     FOR_EACH_IN (const Flag *flag, flags, COUNT_OF(flags))
 *
 * An item that is a struct is given by its address, and any other by its value. `break`,
 * `continue` and `return` work as in any loop.
 */
#pragma once

#include <stdlib.h>

#include "base/arena.h"

/* `typedef LIST(Lister) Listers;` A zeroed list is empty. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Appends to the list that `list` points to, or to a message's repeated field. */
#define LIST_ADD(arena, list, ...) ARENA_PUSH(arena, (list)->items, (list)->count, __VA_ARGS__)
#define FIELD_ADD(arena, message, field, ...)                                                      \
    ARENA_PUSH(arena, (message)->field, (message)->n_##field, __VA_ARGS__)

/*
 * Sets a repeated field to the items of a list, which it borrows. The list must not be written out
 * in the call, as with STRINGS: its items would end with this macro's block.
 */
#define FIELD_SET(message, field, list)                                                            \
    ({                                                                                             \
        typeof(list) given_list = (list);                                                          \
        (message)->field = given_list.items;                                                       \
        (message)->n_##field = given_list.count;                                                   \
    })

/* qsort, which must not be given the NULL of an empty list. */
#define LIST_SORT(list, compare)                                                                   \
    ((list).count ? qsort((list).items, (list).count, sizeof(*(list).items), compare) : (void)0)

/* -1, 0 or 1, for the comparison functions of numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* `list` is evaluated once, so the loop must not add to it: that may move its items. */
#define FOR_EACH(declaration, list) EACH_OF_LIST(EACH_NAME(__COUNTER__), declaration, list)

/* These evaluate their arguments for each item, and so see the items that the loop adds. */
#define FOR_EACH_OF(declaration, message, field)                                                   \
    FOR_EACH_IN (declaration, (message)->field, (message)->n_##field)
#define FOR_EACH_IN(declaration, array, count)                                                     \
    EACH_OF_ARRAY(EACH_NAME(__COUNTER__), declaration, array, count)

/*
 * One `for` cannot declare both an index and an item, so an inner one declares the item and runs
 * once. If it ends by `break`, `more` stays set, and the outer one's step turns that into its end.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot stand in parentheses. */
#define EACH_OF_ARRAY(loop, declaration, array, count)                                             \
    for (size_t EACH_PART(loop, index) = 0, EACH_PART(loop, more) = 1;                             \
         EACH_PART(loop, more) && EACH_PART(loop, index) < (count);                                \
         EACH_PART(loop, more) = !EACH_PART(loop, more), EACH_PART(loop, index)++)                 \
        for (declaration = EACH_ITEM((array)[EACH_PART(loop, index)]); EACH_PART(loop, more);      \
             EACH_PART(loop, more) = 0)
#define EACH_OF_LIST(loop, declaration, list)                                                      \
    for (typeof(list) loop = (list), *EACH_PART(loop, once) = &loop; EACH_PART(loop, once);        \
         EACH_PART(loop, once) = NULL)                                                             \
    EACH_OF_ARRAY(loop, declaration, loop.items, loop.count)
/* NOLINTEND(bugprone-macro-parentheses) */
#define EACH_ITEM(item)                                                                            \
    __builtin_choose_expr(__builtin_classify_type(item) == EACH_STRUCT_CLASS, &(item), (item))
#define EACH_STRUCT_CLASS 12 /* record_type_class, in both gcc and clang */
#define EACH_NAME(number) EACH_PART(each, number)
#define EACH_PART(loop, part) loop##_##part
