#include "forest/shared/layer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "forest/inputs.h"
#include "forest/shared/checksums.h"
#include "forest/sources.h"
#include "proto/codec/message.h"
#include "tests/support/fixture.h"

TestSuite(layer, .init = fixture_start, .fini = fixture_end);

static void add(Inputs *inputs, const char *path)
{
    Input *input = message_new(arena, &input__descriptor);
    input->path = path;
    ARENA_PUSH(arena, inputs->items, inputs->count, input);
}

static void add_many(Inputs *inputs, const char *top, int count)
{
    for (int i = 0; i < count; i++)
        add(inputs, arena_printf(arena, "%s/d%d/f%d", top, i / 20, i));
}

static Division divide(Inputs *inputs, Planting planting)
{
    inputs_sort(arena, inputs);
    return layer_divide(arena, inputs, &(DivisionOptions){planting, "/root", "", false});
}

Test(layer, each_large_repository_is_a_layer_and_a_few_other_inputs_are_in_none)
{
    Inputs inputs = {0};
    add_many(&inputs, "external/a", 300);
    add_many(&inputs, "external/b", 300);
    add_many(&inputs, "src", 5);
    Division division = divide(&inputs, PLANT_LINKS);
    cr_assert_eq(division.layers.count, 2);
    cr_assert_str_eq(division.layers.items[0].folder, "external/a");
    cr_assert_str_eq(division.layers.items[1].folder, "external/b");
    cr_assert_eq(division.own.count, 5);
}

Test(layer, every_input_is_in_one_place_and_there_are_at_most_16_layers)
{
    srandom(1);
    for (int round = 0; round < 10; round++) {
        Inputs inputs = {0};
        for (long top = random() % 40; top >= 0; top--)
            add_many(&inputs, arena_printf(arena, "%st%ld", top % 2 ? "external/" : "", top),
                     (int)(random() % 600));
        Division division = divide(&inputs, PLANT_LINKS);
        cr_assert_leq(division.layers.count, 16);
        Table seen = {0};
        for (size_t i = 0; i <= division.layers.count; i++) {
            const Inputs *part =
                i < division.layers.count ? &division.layers.items[i].entries : &division.own;
            for (size_t j = 0; j < part->count; j++)
                cr_assert(table_add(arena, &seen, part->items[j]->path));
        }
        cr_assert_eq(seen.count, inputs.count);
    }
}

Test(layer, a_similar_layer_is_given_its_differences_and_a_distant_one_is_refused)
{
    Inputs old = {0}, near = {0}, far = {0};
    add_many(&old, "big", 301);
    add_many(&near, "big", 300);
    add(&near, "big/new");
    add_many(&far, "big", 400);
    const Text *manifest = &divide(&old, PLANT_LINKS).layers.items[0].manifest;
    LayerChanges changes;
    cr_assert(layer_compare(arena, divide(&near, PLANT_LINKS).layers.items, manifest, &changes));
    cr_assert(changes.added.count == 1 && changes.stale.count == 1);
    cr_assert_str_eq(changes.added.items[0]->path, "big/new");
    cr_assert_str_eq(changes.stale.items[0], "big/d15/f300");
    cr_assert_not(layer_compare(arena, divide(&far, PLANT_LINKS).layers.items, manifest, &changes));
}

static int tree;
static const Text *manifest;
static Checksums built;

static Checksums take_checksums(void)
{
    Checksums checksums;
    cr_assert_eq(checksums_take(arena, tree, manifest, CHECKSUM_COPIES, &checksums), 0);
    return checksums;
}

/* Builds a layer of copies in "tree". */
static void build_layer(void)
{
    Plan plan = {.action = &(Action){.exec_root = scratch}};
    add_many(&plan.entries, "big", 256);
    inputs_sort(arena, &plan.entries);
    for (size_t i = 0; i < plan.entries.count; i++)
        fixture_write(plan.entries.items[i]->path, "right");
    Inputs files;
    assert_ok(sources_inspect(arena, &plan, &(FileChanges){0}, NULL, &files, error));
    const Layer *layer = divide(&files, PLANT_COPIES).layers.items;
    cr_assert(mkdir("tree", 0755) == 0 && (tree = open("tree", O_PATH | O_CLOEXEC)) >= 0);
    assert_ok(plant_entries(arena, tree, scratch, &layer->entries, PLANT_COPIES, error));
    manifest = &layer->manifest;
    built = take_checksums();
    usleep(20 * 1000); /* so that the kernel's coarse clock moves on */
}

static bool holds_in(const char *folder)
{
    Table visited = {0};
    table_add(arena, &visited, folder);
    return checksums_hold_at(tree, &built, &visited);
}

Test(layer, checksums_survive_storage_and_are_refused_when_cut_short)
{
    build_layer();
    Checksums now = take_checksums(), stored;
    Text bytes = checksums_encode(arena, &built);
    cr_assert(checksums_decode(&bytes, &stored));
    cr_assert(checksums_have_same_folders(&stored, &now) && stored.files == now.files);
    text_cut(&bytes, bytes.length - 1);
    cr_assert_not(checksums_decode(&bytes, &stored));
}

Test(layer, a_lost_file_changes_the_checksum_of_its_folder_alone)
{
    build_layer();
    cr_assert_eq(unlink("tree/big/d1/f20"), 0);
    cr_assert_not(holds_in("big/d1"));
    cr_assert(holds_in("big/d2") && holds_in("not/in/the/layer"));
}

Test(layer, an_edit_that_keeps_the_size_and_the_time_changes_the_checksum_of_the_files)
{
    build_layer();
    struct stat before;
    SCOPED_FD int copy = open("tree/big/d1/f20", O_WRONLY | O_CLOEXEC);
    cr_assert(fstat(copy, &before) == 0 && write(copy, "wrong", 5) == 5);
    cr_assert_eq(futimens(copy, (struct timespec[]){before.st_atim, before.st_mtim}), 0);
    cr_assert_neq(take_checksums().files, built.files);
}
