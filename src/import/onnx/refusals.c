#include "import/onnx/refusals.h"

#include <string.h>

enum { MOST_KINDS = 256 }; /* more than a message has room for */

/* Nodes of one op that are refused for one cause. */
struct onnx_refusal {
    struct onnx_refusal *next;
    const Onnx__Node *first;
    const char *cause;
    int others;
};

static bool is_alike(const struct onnx_refusal *refusal, const Onnx__Node *node, const char *cause)
{
    return !strcmp(refusal->first->op, node->op) && !strcmp(refusal->first->domain, node->domain) &&
           !strcmp(refusal->cause, cause);
}

void onnx_note_refusal(onnx_builder *b, const Onnx__Node *node, const char *cause)
{
    struct onnx_refusal **place = &b->refusals;
    int kinds = 0;
    cause = cause ? cause : "";
    for (; *place && !is_alike(*place, node, cause); place = &(*place)->next)
        if (++kinds == MOST_KINDS)
            return;
    if (*place) {
        (*place)->others++;
        return;
    }
    const char *copy = clift_allocate_text(&b->memory, "%s", cause);
    if (!copy || !(*place = clift_allocate(&b->memory, 1, sizeof **place)))
        onnx_fail(b, CLIFT_ENOMEM, "out of memory");
    **place = (struct onnx_refusal){.first = node, .cause = copy};
}

void onnx_report_refusals(onnx_builder *b)
{
    clift_error list = {""};
    for (const struct onnx_refusal *r = b->refusals; r; r = r->next)
        if (!*r->cause)
            clift_error_append(&list, "%s%.40s%s%.40s",
                               *list.message ? ", " : "these ops are not supported: ",
                               r->first->domain, *r->first->domain ? "." : "", r->first->op);
    for (const struct onnx_refusal *r = b->refusals; r; r = r->next)
        if (*r->cause)
            clift_error_append(&list, "%s%s \"%.60s\"%s: %s", *list.message ? ". " : "",
                               r->first->op, onnx_node_name(r->first),
                               r->others ? clift_named(" and %d more", r->others).text : "",
                               r->cause);
    onnx_refuse(b, "%s", list.message);
}
