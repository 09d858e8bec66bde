/* Inputs that Python has compiled on this machine, and that a glob has then picked up. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "diagnosis/knowledge/names.h"
#include "diagnosis/survey/surveyor.h"
#include "proto/action.h"

enum {
    /* PEP 552: four bytes of magic, and then flags, whose lowest bit says that no time follows. */
    FLAGS_OFFSET = 4,
    HASH_BASED = 1,
    WRITING_SECONDS = 2,
};

/* Bytecode that came in an archive is the same everywhere. It keeps the archive's older time. */
static bool was_compiled_here(const char *path)
{
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    unsigned char header[FLAGS_OFFSET + 1];
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           llabs(status.st_ctime - status.st_mtime) <= WRITING_SECONDS &&
           fd_read_fully(fd, header, sizeof(header)) == sizeof(header) &&
           !(header[FLAGS_OFFSET] & HASH_BASED);
}

void survey_bytecode(Surveyor *surveyor)
{
    const Action *action = surveyor->record->action;
    Survey *survey = surveyor->survey;
    Table repositories = {0};
    FOR_EACH_OF (const Input *input, action, inputs) {
        if (!string_ends_with(input->path, ".pyc") || !path_is_in_pycache(input->path))
            continue;
        const char *name = layout_source_name(&surveyor->layout, input);
        if (!name || exec_path_within_configuration(name))
            continue;
        const char *repository = path_repository(surveyor->scratch, name) ?: "";
        if (table_add(surveyor->scratch, &repositories, repository) &&
            was_compiled_here(path_join(surveyor->scratch, action->exec_root, input_source(input))))
            FIELD_ADD(surveyor->arena, survey, local_bytecode, name);
    }
}
