#include <stdlib.h>

#include "audit/job/request.h"
#include "audit/keeper/inputs.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(remembered, .init = fixture_start, .fini = fixture_end);

/* The names are few, so that some paths come twice. */
static Action *random_action(unsigned *seed, size_t count)
{
    Action *action = message_new(arena, &action__descriptor);
    while (action->n_inputs < count) {
        Input *input = message_new(arena, &input__descriptor);
        int folder = rand_r(seed) % 9;
        char separator = "/-."[rand_r(seed) % 3];
        input->path = arena_printf(arena, "%d%c%d", folder, separator, rand_r(seed) % 20);
        FIELD_ADD(arena, action, inputs, input);
    }
    return action;
}

Test(remembered, a_request_that_shares_inputs_is_sorted_as_a_whole_one_is)
{
    for (unsigned round = 0; round < 500; round++) {
        unsigned seed = round;
        size_t count = 1 + rand_r(&seed) % 60;
        Remembered remembered = {.action = random_action(&seed, count), .users = 1};
        for (int use = 0; use < 3; use++) {
            StrategyRequest request = STRATEGY_REQUEST__INIT;
            request.action = random_action(&seed, rand_r(&seed) % 8);
            request.same_first_inputs = rand_r(&seed) % (count + 1);
            request.same_last_inputs = rand_r(&seed) % (count - request.same_first_inputs + 1);
            assert_ok(request_restore_inputs(arena, &request, remembered.action, error));

            const Action *merged = remembered_sort(arena, &remembered, &request);
            const Action *whole = action_with_sorted_inputs(arena, request.action);
            cr_assert_eq(merged->n_inputs, whole->n_inputs);
            for (size_t i = 0; i < whole->n_inputs; i++)
                cr_assert_str_eq(merged->inputs[i]->path, whole->inputs[i]->path, "round %u",
                                 round);
        }
        remembered_release(&remembered);
    }
}
