#include "diagnosis/diagnose.h"

#include "diagnosis/access.h"
#include "diagnosis/inquiry.h"

const RuleSummary *diagnose_rule(size_t index)
{
    static const RuleSummary rule = {"missing-output", FINDING__LEVEL__ERROR,
                                     "The action succeeded without making a declared output."};
    return index ? NULL : &rule;
}

Diagnosis *diagnose(Arena *arena, const Record *record, const DiagnoseOptions *options)
{
    (void)options;
    Inquiry inquiry = inquiry_open(arena, record);
    Diagnosis *diagnosis = inquiry.diagnosis;
    for (size_t i = 0; record_succeeded(record) && i < record->outcome->n_products; i++) {
        const Product *product = record->outcome->products[i];
        if (product->type != PRODUCT__TYPE__ABSENT || record->action->outputs[i]->optional)
            continue;
        Finding *finding =
            inquiry_add(&inquiry, "missing-output", FINDING__LEVEL__ERROR, product->path, NULL);
        if (finding)
            finding->message =
                arena_printf(arena, "%s did not make %s", inquiry.subject, product->path);
    }
    if (!diagnosis->n_gaps)
        diagnosis->verdict =
            diagnosis->n_findings ? DIAGNOSIS__VERDICT__FINDINGS : DIAGNOSIS__VERDICT__CLEAN;
    return diagnosis;
}
